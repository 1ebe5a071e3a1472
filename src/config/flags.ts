import { FerruleError } from '../base/error.ts'
import type { KeyPath } from '../base/yaml.ts'
import { listenHost } from './addresses.ts'
import type { Config } from './config.ts'
import { configSchema } from './schema.ts'
import { type ConfigSource, fileSource, validated } from './source.ts'
import { port } from './values.ts'

/** The flags that stand in for a config file. */
const DOCUMENT_FLAGS = [
  'baseUrl',
  'header',
  'credential',
  'include',
  'exclude',
  'readOnly',
  'discovery',
  'public',
] as const

export interface Flags {
  config?: string
  baseUrl?: string
  header?: string[]
  credential?: string[]
  include?: string[]
  exclude?: string[]
  readOnly?: boolean
  discovery?: string
  public?: boolean
  host?: string
  port?: string
  console?: boolean
}

/** The name of the one API, and of the one server, that flags describe. */
const NAME = 'api'

const FLAG_OF_KEY: Record<string, string> = {
  base_url: '--base-url',
  headers: '--header',
  credentials: '--credential',
  include: '--include',
  exclude: '--exclude',
  discovery: '--discovery',
  host: '--host',
}

function flagOf(path: KeyPath): string {
  const index = path.findIndex((key) => Object.hasOwn(FLAG_OF_KEY, key))
  if (index < 0) return ''
  const entry = path[index + 1]
  return `${FLAG_OF_KEY[String(path[index])]}${typeof entry === 'string' ? ` ${entry}` : ''}`
}

function pairs(given: string[] = [], separator: string, usage: string): Record<string, string> {
  const entries = given.map((pair) => {
    const at = pair.indexOf(separator)
    if (at < 1) throw new FerruleError('invalid_usage', `Expected ${usage}.`)
    return [pair.slice(0, at).trim(), pair.slice(at + 1)]
  })
  const record = Object.fromEntries(entries)
  if (Object.keys(record).length === entries.length) return record
  throw new FerruleError('invalid_usage', `A name is given twice in ${usage}.`)
}

/** Names are in lower case. */
export function headerPairs(given: string[] | undefined, flag: string): Record<string, string> {
  const entries = Object.entries(pairs(given, ':', `${flag} 'Name: value'`))
  return Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), value.trim()]))
}

function documentSource(document: string, flags: Flags): ConfigSource {
  const api = {
    openapi: document,
    base_url: flags.baseUrl,
    headers: headerPairs(flags.header, '--header'),
    credentials: pairs(flags.credential, '=', '--credential scheme=value'),
  }
  const server = {
    apis: { [NAME]: { include: flags.include, exclude: flags.exclude, read_only: flags.readOnly } },
    discovery: flags.discovery,
    public: flags.public,
  }
  const value = { apis: { [NAME]: api }, servers: { [NAME]: server } }
  return { load: async () => validated({ value, folder: process.cwd(), placeOf: flagOf, isSingle: true }) }
}

function withListenFlags(config: Config, flags: Flags): Config {
  const read = <T>(
    key: 'host' | 'port',
    schema: { safeParse(text: string): { data?: T; error?: { issues: { message: string }[] } } },
  ): T | undefined => {
    const { data, error } = flags[key] === undefined ? {} : schema.safeParse(flags[key])
    if (error) throw new FerruleError('invalid_usage', `${error.issues[0]?.message}`, { at: `--${key}` })
    return data
  }
  const listen = {
    ...config.listen,
    host: read('host', listenHost) ?? config.listen.host,
    port: read('port', port) ?? config.listen.port,
  }
  if (!flags.console) return { ...config, listen }
  // Nobody chose the console's port, and its URL is printed, so any free one serves.
  const admin = config.admin ?? configSchema.shape.admin.unwrap().parse({ port: 0 })
  return { ...config, listen, admin: { ...admin, console: true } }
}

/** The config that a command line describes: a document with flags, or a file. */
export function flagSource(document: string | undefined, flags: Flags): ConfigSource {
  if ((document === undefined) === (flags.config === undefined)) {
    throw new FerruleError(
      'invalid_usage',
      'Give either an OpenAPI document (a path or a URL) or --config ferrule.yaml.',
    )
  }
  const stray = flags.config && DOCUMENT_FLAGS.find((flag) => flags[flag] !== undefined)
  if (stray) {
    const flag = stray.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)
    throw new FerruleError('invalid_usage', `--${flag} does not go with --config. Set it in the file.`)
  }
  const source = document === undefined ? fileSource(flags.config as string) : documentSource(document, flags)
  return { file: source.file, load: async () => withListenFlags(await source.load(), flags) }
}
