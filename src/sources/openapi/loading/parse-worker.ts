import { parentPort, workerData } from 'node:worker_threads'
import { FerruleError } from '../../../base/error.ts'
import { isObject } from '../../../json/value.ts'
import { parseFile } from '../document/file.ts'
import type { Parsed, Piece } from './parse-in-worker.ts'

/** An operation and a named schema both lie this deep. */
const PIECE_DEPTH = 3

function* piecesOf(value: unknown, path: string[]): Generator<Piece> {
  if (!isObject(value) || path.length > PIECE_DEPTH) yield { path, json: JSON.stringify(value ?? null) }
  else {
    yield { path, json: '{}' }
    for (const [key, child] of Object.entries(value)) yield* piecesOf(child, [...path, key])
  }
}

async function parse(...job: Parameters<typeof parseFile>): Promise<Parsed> {
  try {
    const { value, ...file } = await parseFile(...job)
    return { file, pieces: [...piecesOf(value, ['value'])] }
  } catch (error) {
    if (error instanceof FerruleError) return { code: error.code, message: error.message }
    throw error
  }
}

parentPort?.postMessage(await parse(...(workerData as Parameters<typeof parseFile>)))
