import { once } from 'node:events'
import { type ErrorCode, FerruleError } from '../../../base/error.ts'
import { forEachPaced, waitForSlice } from '../../../base/pace.ts'
import { packagePath } from '../../../base/package.ts'
import { Queue } from '../../../base/queue.ts'
import { defineValue, type JsonObject } from '../../../json/value.ts'
import { type DocumentFile, parseFile } from '../document/file.ts'

/** A part of a file, after the object that it belongs in. */
export interface Piece {
  path: string[]
  json: string
}

export type Parsed = { file: Omit<DocumentFile, 'value'>; pieces: Piece[] } | { code: ErrorCode; message: string }

/** A smaller file is parsed in less time than a thread takes to start. */
const LEAST_SIZE = { json: 512 * 1024, yaml: 128 * 1024 }

const OPENING_BRACE = 0x7b

/** Many documents may change at once, and each thread has a heap of its own. */
const threads = new Queue()

/** Parses a large file on another thread and takes it in piece by piece, so that calls go on meanwhile. */
export async function parseInWorker(bytes: Uint8Array, url: string, maxSize: number): Promise<DocumentFile> {
  if (bytes.length >= LEAST_SIZE[bytes[0] === OPENING_BRACE ? 'json' : 'yaml']) {
    return threads.run(() => parseOnThread(bytes, url, maxSize))
  }
  await waitForSlice(threads)
  return parseFile(bytes, url, maxSize)
}

async function parseOnThread(bytes: Uint8Array, url: string, maxSize: number): Promise<DocumentFile> {
  const { Worker } = await import('node:worker_threads')
  const worker = new Worker(packagePath('dist/sources/openapi/loading/parse-worker.js'), {
    workerData: [bytes, url, maxSize],
    execArgv: [],
  })
  const [parsed] = (await once(worker, 'message')) as [Parsed]
  if ('code' in parsed) throw new FerruleError(parsed.code, parsed.message)
  const file = { ...parsed.file, value: undefined }
  await forEachPaced(parsed.pieces, ({ path, json }) => {
    const parent = path.slice(0, -1).reduce<JsonObject>((node, key) => node[key] as JsonObject, file)
    defineValue(parent, path.at(-1) as string, JSON.parse(json))
  })
  return file
}
