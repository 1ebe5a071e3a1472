import { once } from 'node:events'
import { deserialize } from 'node:v8'
import { Worker } from 'node:worker_threads'
import { FerruleError } from '../base/error.ts'
import { forEachPaced } from '../base/pace.ts'
import { packagePath } from '../base/package.ts'
import type { KeyPath } from '../base/yaml.ts'
import { InvalidConfig } from './mistakes.ts'
import { placeIn, type Unparsed } from './parse.ts'
import type { LoadedConfig } from './source.ts'

/** Those that may have thousands of entries. */
export const SECTIONS = ['apis', 'servers', 'consumers'] as const

/** A config as it crosses between threads. */
export interface PackedConfig {
  rest: Omit<LoadedConfig, 'errorAt'>
  pieces: [section: (typeof SECTIONS)[number], entries: Uint8Array][]
  /** By key path. A key that is absent is on its parent's line. */
  lines: Map<string, number>
}

/** Beside mistakes, `config` is the part that is valid. */
export interface Parsed {
  config?: PackedConfig
  mistakes?: string[]
}

async function unpack({ rest, pieces, lines }: PackedConfig, unparsed: Unparsed): Promise<LoadedConfig> {
  await forEachPaced(pieces, ([section, entries]) => {
    Object.assign(rest[section] as object, Object.fromEntries(deserialize(entries)))
  })
  const lineOf = (path: KeyPath): number => lines.get(path.join('\n')) ?? lineOf(path.slice(0, -1))
  const placeOf = placeIn(unparsed, lineOf)
  return { ...rest, errorAt: (path, message) => new FerruleError('invalid_config', message, { at: placeOf(path) }) }
}

/** Parses and validates on another thread and takes the result in piece by piece, so that calls go on meanwhile. */
export async function parseInWorker(unparsed: Unparsed): Promise<LoadedConfig> {
  const worker = new Worker(packagePath('dist/config/parse-worker.js'), { workerData: unparsed, execArgv: [] })
  const [{ config: packed, mistakes }] = (await once(worker, 'message')) as [Parsed]
  const config = packed && (await unpack(packed, unparsed))
  if (mistakes) throw Object.assign(new InvalidConfig(mistakes), { validPart: config })
  return config as LoadedConfig
}
