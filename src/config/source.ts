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
  load(): Promise<Config>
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
  async function load(): Promise<Config> {
    const text = decodeFile(await readNamedFile(file, path), path)
    const value = parseYaml(text, path, MAX_CONFIG_SIZE)
    if (!isObject(value) || 'openapi' in value || 'swagger' in value) {
      const message = 'This is not a Ferrule config. "ferrule init <document>" writes one for an OpenAPI document.'
      throw new FerruleError('invalid_config', message, { at: path })
    }
    const lines = lazy(() => lineFinder(text))
    try {
      return validated({ value, folder: dirname(file), placeOf: (keys) => `${path}:${lines()(keys)}: ${keysOf(keys)}` })
    } catch (cause) {
      const [line] = linesWithNoBreakSpaces(text)
      if (line === undefined) throw cause
      throw new FerruleError('invalid_config', `${messageOf(cause)} ${path}:${line}: ${NO_BREAK_SPACE}`, { cause })
    }
  }
  return { file, load }
}
