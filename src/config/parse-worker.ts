import { serialize } from 'node:v8'
import { parentPort, workerData } from 'node:worker_threads'
import { FerruleError } from '../base/error.ts'
import { lazy } from '../base/lazy.ts'
import { type KeyPath, lineFinder } from '../base/yaml.ts'
import { InvalidConfig } from './mistakes.ts'
import { parse, type Unparsed } from './parse.ts'
import { type PackedConfig, type Parsed, SECTIONS } from './parse-in-worker.ts'
import type { LoadedConfig } from './source.ts'

const ENTRIES_PER_PIECE = 100

const unparsed = workerData as Unparsed
const finder = lazy(() => ('text' in unparsed ? lineFinder(unparsed.text) : () => 0))
const lineOf = (path: KeyPath): number => finder()(path)

/** The lines of the keys that may yet turn out to be wrong, once the APIs are loaded. */
function linesOf(node: unknown, path: KeyPath, lines: PackedConfig['lines']): PackedConfig['lines'] {
  const line = lineOf(path)
  if (path.length === 0 || line !== lineOf(path.slice(0, -1))) lines.set(path.join('\n'), line)
  if (typeof node !== 'object' || node === null) return lines
  for (const [key, child] of Object.entries(node)) linesOf(child, [...path, key], lines)
  return lines
}

function pack({ errorAt: _, ...config }: LoadedConfig): PackedConfig {
  const lines = linesOf({ ...config, consumers: undefined }, [], new Map())
  const pieces: PackedConfig['pieces'] = []
  for (const section of SECTIONS) {
    const entries = Object.entries(config[section] ?? {})
    while (entries.length > 0) pieces.push([section, serialize(entries.splice(0, ENTRIES_PER_PIECE))])
    config[section] &&= {}
  }
  return { rest: config, pieces, lines }
}

function run(): Parsed {
  try {
    return { config: pack(parse(unparsed, lineOf)) }
  } catch (error) {
    if (!(error instanceof FerruleError)) throw error
    const validPart = error instanceof InvalidConfig ? error.validPart : undefined
    return { mistakes: error.lines, config: validPart && pack(validPart) }
  }
}

parentPort?.postMessage(run())
