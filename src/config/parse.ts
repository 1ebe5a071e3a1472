import { FerruleError } from '../base/error.ts'
import { type KeyPath, linesWithNoBreakSpaces, parseYaml } from '../base/yaml.ts'
import { NO_BREAK_SPACE } from '../base/yaml-outline.ts'
import { isObject, type JsonObject, mapValues, objectOf } from '../json/value.ts'
import { checkAcrossKeys } from './checks.ts'
import { type Config, keysOf, parseConfig, type WrittenConfig } from './config.ts'
import { InvalidConfig } from './mistakes.ts'
import type { LoadedConfig } from './source.ts'

const MAX_CONFIG_SIZE = 64 * 2 ** 20

/** A config before it is parsed: a file's text, or a program's object. */
export type Unparsed = { folder: string } & ({ name: string; text: string } | { value: JsonObject })

export function validated(written: WrittenConfig): Config {
  const config = parseConfig(written)
  checkAcrossKeys(config)
  return config
}

export function placeIn(unparsed: Unparsed, lineOf: (path: KeyPath) => number): WrittenConfig['placeOf'] {
  if (!('name' in unparsed)) return keysOf
  const { name } = unparsed
  return (path) => `${name}:${lineOf(path)}: ${keysOf(path)}`
}

export function writtenValue(unparsed: Unparsed): JsonObject {
  if ('value' in unparsed) return unparsed.value
  const value = parseYaml(unparsed.text, unparsed.name, MAX_CONFIG_SIZE)
  if (isObject(value) && !('openapi' in value || 'swagger' in value)) return value
  const message = 'This is not a Ferrule config. "ferrule init <document>" writes one for an OpenAPI document.'
  throw new FerruleError('invalid_config', message, { at: unparsed.name })
}

/** The APIs and servers that consumers and `oauth` refer to, whether or not they exist. */
function namesUsedBy({ consumers, oauth }: JsonObject): JsonObject {
  const holders = [...Object.values(objectOf(consumers)), oauth].map(objectOf)
  const sections = holders.flatMap(({ subscriptions, credentials }) => [subscriptions, credentials])
  return Object.fromEntries(sections.flatMap((section) => Object.entries(objectOf(section))))
}

/** The config with stand-ins for its APIs, and if need be for its servers, so that what an edit takes away is known. */
function validPartOf(value: JsonObject, folder: string): LoadedConfig | undefined {
  const { servers, ...rest } = value
  const standIns = (section: unknown): JsonObject => mapValues(objectOf(section), () => ({ openapi: 'unused' }))
  const attempts = [
    { read: validated, value: { ...value, apis: standIns(value.apis) } },
    {
      read: parseConfig,
      value: { ...rest, apis: standIns({ ...objectOf(servers ?? value.apis), ...namesUsedBy(value) }) },
    },
  ]
  for (const { read, value } of attempts) {
    try {
      return { ...read({ value, folder, placeOf: keysOf }), written: { keys: Object.keys(value) } }
    } catch {}
  }
  return undefined
}

function noBreakSpaceHints(unparsed: Unparsed): string[] {
  if (!('text' in unparsed && unparsed.text.includes('\u00a0'))) return []
  return linesWithNoBreakSpaces(unparsed.text)
    .slice(0, 1)
    .map((line) => `${unparsed.name}:${line}: ${NO_BREAK_SPACE}`)
}

export function parse(unparsed: Unparsed, lineOf: (path: KeyPath) => number): LoadedConfig {
  const { folder } = unparsed
  const value = writtenValue(unparsed)
  const written = { keys: Object.keys(value), text: 'text' in unparsed ? unparsed.text : undefined }
  try {
    return { ...validated({ value, folder, placeOf: placeIn(unparsed, lineOf) }), written }
  } catch (cause) {
    if (!(cause instanceof FerruleError)) throw cause
    const error = new InvalidConfig([...cause.lines, ...noBreakSpaceHints(unparsed)])
    error.validPart = validPartOf(value, folder)
    throw error
  }
}
