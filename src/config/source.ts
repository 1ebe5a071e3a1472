import { dirname, resolve } from 'node:path'
import { FerruleError, messageOf } from '../base/error.ts'
import { readNamedFile } from '../base/file.ts'
import { lazy } from '../base/lazy.ts'
import { decodeFile } from '../base/text.ts'
import { lineFinder, linesWithNoBreakSpaces, parseYaml } from '../base/yaml.ts'
import { NO_BREAK_SPACE } from '../base/yaml-outline.ts'
import { isObject } from '../json/value.ts'
import { checkAcrossKeys } from './checks.ts'
import { type Config, type GatewayConfig, keysOf, parseConfig, type WrittenConfig } from './config.ts'

const MAX_CONFIG_SIZE = 64 * 2 ** 20

/** Where the config comes from, at the start and at each reload. */
export interface ConfigSource {
  /** The file to watch, if there is one. */
  file?: string
  /** While `isServing`, there are calls that reading it must not hold up. */
  load(options?: { isServing: boolean }): Promise<LoadedConfig>
}

export interface LoadedConfig extends Config {
  /** The file's text and its top-level keys, by which a save that stalled is recognized. */
  written?: { text: string; keys: string[] }
}

/** A config with mistakes. */
export class InvalidConfig extends FerruleError {
  /** Its servers and who may call them, where every mistake is under `apis`. */
  validPart: LoadedConfig | undefined
}

export function validated(written: WrittenConfig): Config {
  const config = parseConfig(written)
  checkAcrossKeys(config)
  return config
}

export function objectSource(value: GatewayConfig): ConfigSource {
  if (!isObject(value)) {
    throw new FerruleError('invalid_config', 'Expected a config object, or the path of a config file.')
  }
  const folder = process.cwd()
  return { load: async () => validated({ value, folder, placeOf: keysOf }) }
}

export function fileSource(path: string): ConfigSource {
  const file = resolve(path)
  async function load(): Promise<LoadedConfig> {
    const text = decodeFile(await readNamedFile(file, path), path)
    const value = parseYaml(text, path, MAX_CONFIG_SIZE)
    if (!isObject(value) || 'openapi' in value || 'swagger' in value) {
      const message = 'This is not a Ferrule config. "ferrule init <document>" writes one for an OpenAPI document.'
      throw new FerruleError('invalid_config', message, { at: path })
    }
    const lines = lazy(() => lineFinder(text))
    try {
      const placeOf = (keys: readonly PropertyKey[]): string => `${path}:${lines()(keys)}: ${keysOf(keys)}`
      return { ...validated({ value, folder: dirname(file), placeOf }), written: { text, keys: Object.keys(value) } }
    } catch (cause) {
      const [line] = linesWithNoBreakSpaces(text)
      if (line === undefined) throw cause
      throw new FerruleError('invalid_config', `${messageOf(cause)} ${path}:${line}: ${NO_BREAK_SPACE}`, { cause })
    }
  }
  return { file, load }
}
