import { dirname, resolve } from 'node:path'
import { FerruleError } from '../base/error.ts'
import { readNamedFile } from '../base/file.ts'
import { lazy } from '../base/lazy.ts'
import { decodeFile } from '../base/text.ts'
import { lineFinder } from '../base/yaml.ts'
import { isObject, objectOf } from '../json/value.ts'
import type { Config, GatewayConfig } from './config.ts'
import { parse } from './parse.ts'

/** A smaller config is parsed within a few milliseconds. */
const LARGE = { characters: 16 * 1024, entries: 200 }

/** Where the config comes from, at the start and at each reload. */
export interface ConfigSource {
  /** The file to watch, if there is one. */
  file?: string
  /** While `isServing`, there are calls that reading it must not hold up. */
  load(options?: { isServing: boolean }): Promise<LoadedConfig>
}

export interface LoadedConfig extends Config {
  /** Its top-level keys and its file's text, by which a save that stalled is recognized. */
  written?: { keys: string[]; text?: string }
}

export function objectSource(value: GatewayConfig): ConfigSource {
  if (!isObject(value)) {
    throw new FerruleError('invalid_config', 'Expected a config object, or the path of a config file.')
  }
  const unparsed = { value, folder: process.cwd() }
  const load: ConfigSource['load'] = async (options) => {
    const entries = [value.apis, value.servers, value.consumers].flatMap((section) => Object.keys(objectOf(section)))
    if (!options?.isServing || entries.length < LARGE.entries) return parse(unparsed, () => 0)
    return (await import('./parse-in-worker.ts')).parseInWorker(unparsed)
  }
  return { load }
}

export function fileSource(name: string): ConfigSource {
  const file = resolve(name)
  const load: ConfigSource['load'] = async (options) => {
    const text = decodeFile(await readNamedFile(file, name), name)
    const unparsed = { name, text, folder: dirname(file) }
    if (options?.isServing && text.length >= LARGE.characters) {
      return (await import('./parse-in-worker.ts')).parseInWorker(unparsed)
    }
    const lines = lazy(() => lineFinder(text))
    return parse(unparsed, (path) => lines()(path))
  }
  return { file, load }
}
