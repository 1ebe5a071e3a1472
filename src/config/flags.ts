import type * as z from 'zod'
import { FerruleError } from '../base/error.ts'
import type { KeyPath } from '../base/yaml.ts'
import { mapValues, ownValue } from '../json/value.ts'
import { listenHost } from './addresses.ts'
import type { Config } from './config.ts'
import { credentialPairs, headerPairs } from './pairs.ts'
import { validated } from './parse.ts'
import { configSchema } from './schema.ts'
import { type ConfigSource, fileSource } from './source.ts'
import { port } from './values.ts'

/** The flags that stand in for a config file. */
interface DocumentFlags {
  wildcard?: boolean
  baseUrl?: string
  header?: string[]
  credential?: string[]
  include?: string[]
  exclude?: string[]
  readOnly?: boolean
  discovery?: string
  code?: string
  public?: boolean
}

export interface Flags extends DocumentFlags {
  config?: string
  host?: string
  port?: string
  console?: boolean
  approveWrites?: boolean
}

/** How each is spelt, and the config key that it sets. */
const DOCUMENT_FLAGS: Record<keyof DocumentFlags, { flag: string; key: string }> = {
  wildcard: { flag: '--wildcard', key: 'wildcard' },
  baseUrl: { flag: '--base-url', key: 'base_url' },
  header: { flag: '--header', key: 'headers' },
  credential: { flag: '--credential', key: 'credentials' },
  include: { flag: '--include', key: 'include' },
  exclude: { flag: '--exclude', key: 'exclude' },
  readOnly: { flag: '--read-only', key: 'read_only' },
  discovery: { flag: '--discovery', key: 'discovery' },
  code: { flag: '--code', key: 'code' },
  public: { flag: '--public', key: 'public' },
}

/** The name of the one API, and of the one server, that flags describe. */
const NAME = 'api'

/** A mistake under a config key is told by the flag that set it, as in `--header x-tenant`. */
function flagAt(path: KeyPath): string {
  const setter = Object.values(DOCUMENT_FLAGS).find(({ key }) => path.includes(key))
  if (!setter) return ''
  const entry = path[path.indexOf(setter.key) + 1]
  return typeof entry === 'string' ? `${setter.flag} ${entry}` : setter.flag
}

function documentSource(document: string | undefined, flags: DocumentFlags): ConfigSource {
  const api = {
    openapi: document,
    wildcard: flags.wildcard,
    base_url: flags.baseUrl,
    headers: headerPairs(flags.header, '--header'),
    credentials: credentialPairs(flags.credential),
  }
  const server = {
    apis: { [NAME]: { include: flags.include, exclude: flags.exclude, read_only: flags.readOnly } },
    discovery: flags.discovery,
    code: flags.code,
    public: flags.public,
  }
  const value = { apis: { [NAME]: api }, servers: { [NAME]: server } }
  return { load: async () => validated({ value, folder: process.cwd(), placeOf: flagAt, isSingle: true }) }
}

function sourceOf(document: string | undefined, flags: Flags): ConfigSource {
  if ((document !== undefined || flags.wildcard) && flags.config === undefined) return documentSource(document, flags)
  if (document !== undefined || flags.config === undefined) {
    const message = 'Give either an OpenAPI document (a path or a URL) or --config ferrule.yaml.'
    throw new FerruleError('invalid_usage', message)
  }
  const [stray] = Object.keys(flags).flatMap((name) => ownValue(DOCUMENT_FLAGS, name) ?? [])
  if (stray) throw new FerruleError('invalid_usage', `${stray.flag} does not go with --config. Set it in the file.`)
  return fileSource(flags.config)
}

function parseFlag<T>(flag: string, schema: z.ZodType<T>, given: string | undefined): T | undefined {
  const { data, error } = schema.optional().safeParse(given)
  if (error) throw new FerruleError('invalid_usage', `${error.issues[0]?.message}`, { at: flag })
  return data
}

/** `--host`, `--port`, `--console` and `--approve-writes` go with a document and with a file alike, and override the file. */
export function withOverrides(config: Config, flags: Flags): Config {
  const listen = {
    ...config.listen,
    host: parseFlag('--host', listenHost, flags.host) ?? config.listen.host,
    port: parseFlag('--port', port, flags.port) ?? config.listen.port,
  }
  if (!flags.console && !flags.approveWrites) return { ...config, listen }
  // Nobody chose the console's port, and its URL is printed, so any free one serves.
  const admin = config.admin ?? configSchema.shape.admin.unwrap().parse({ port: 0 })
  const servers = flags.approveWrites
    ? mapValues(config.servers, (server) => ({ ...server, approve_writes: true }))
    : config.servers
  return { ...config, servers, listen, admin: { ...admin, console: true } }
}

/** The config that a command line describes: a document with flags, or a file. */
export function flagSource(document: string | undefined, flags: Flags): ConfigSource {
  const { file, load } = sourceOf(document, flags)
  return { file, load: async (options) => withOverrides(await load(options), flags) }
}
