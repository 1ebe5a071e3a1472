import { resolve } from 'node:path'
import type * as z from 'zod'
import { type ErrorAt, errorsUnder, FerruleError } from '../base/error.ts'
import type { KeyPath } from '../base/yaml.ts'
import { mapValues, objectOf, ownValue } from '../json/value.ts'
import { checkNames } from './checks.ts'
import { type CredentialContext, credentialContexts } from './credentials.ts'
import { explainIssues, wordIssue } from './explain.ts'
import { withLocations } from './locations.ts'
import { withMcpDefaults } from './mcp.ts'
import { Mistakes } from './mistakes.ts'
import { configSchema, serverSchema } from './schema.ts'
import { expandVariables, secretsIn } from './variables.ts'

/** What `ferrule.yaml` holds. */
export type GatewayConfig = z.input<typeof configSchema>

type Parsed = z.output<typeof configSchema>
type ParsedServer = z.output<typeof serverSchema>

/** Its `openapi` and `overlays` are URLs, and the paths in its `tls` are absolute. */
export type ApiConfig = Parsed['apis'][string] &
  CredentialContext & {
    openapi: string
    unchecked_calls: 'allow' | 'deny'
    secrets: string[]
    /** Set for an MCP server that only this machine's user can call, whose callers may therefore share a session. */
    hasSoleUser: boolean
  }

export interface ServerConfig extends ParsedServer {
  apis: NonNullable<ParsedServer['apis']>
  path: string
  /** How many of its APIs are MCP servers. */
  mcpSources?: number
  /** False where a key or a token would change nothing: without access control, or public with no subscriber. */
  readsCredentials: boolean
}

/** The one form that a file, flags or an object takes, with every default set. */
export interface Config extends Omit<Parsed, 'apis' | 'servers'> {
  apis: Record<string, ApiConfig>
  servers: Record<string, ServerConfig>
  errorAt: ErrorAt
}

/** A config as someone wrote it. */
export interface WrittenConfig {
  value: unknown
  /** What its paths are relative to. */
  folder: string
  /** Where its writer will find a key. */
  placeOf(path: KeyPath): string
  /** Whether its one server is at `/mcp`. */
  isSingle?: boolean
}

export function keysOf(path: KeyPath): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : `${index ? '.' : ''}${String(key)}`)).join('')
}

function readsCredentials(name: string, server: ParsedServer, { consumers, oauth, sign_in }: Parsed): boolean {
  if (!server.public) return (consumers ?? oauth ?? sign_in) !== undefined
  return [...Object.values(consumers ?? {}), oauth].some((holder) => holder && ownValue(holder.subscriptions, name))
}

/** An operator who restricts an API relies on its document, so by default no call may then differ from it. */
function isRestricted(name: string, { apis, consumers, oauth, sign_in }: Parsed, servers: ServerConfig[]): boolean {
  const restricts = (server: ServerConfig): boolean => {
    const selection = ownValue(server.apis, name)
    if (!selection) return false
    if (server.rules.length > 0) return true
    return server.public || selection.read_only || selection.include !== undefined || selection.exclude.length > 0
  }
  return Boolean(consumers ?? oauth ?? sign_in ?? apis[name]?.overlays.length) || servers.some(restricts)
}

export function parseConfig({ value, folder, placeOf, isSingle }: WrittenConfig): Config {
  const errorAt: ErrorAt = (path, message) => new FerruleError('invalid_config', message, { at: placeOf(path) })
  const mistakes = new Mistakes(errorAt)
  const expanded = expandVariables(value, mistakes.add)
  const parsed = configSchema.safeParse(expanded, { error: wordIssue, jitless: true })
  explainIssues(parsed.error?.issues ?? [], value, mistakes)
  checkNames(objectOf(expanded), mistakes)
  mistakes.assertNone()
  const data = parsed.data as Parsed
  const secrets = secretsIn(value)
  const contextOf = credentialContexts(data)
  const servers = mapValues(data.servers ?? mapValues(data.apis, () => serverSchema.parse({})), (server, name) => ({
    ...server,
    apis: server.apis ?? { [name]: { exclude: [], read_only: false } },
    mcpSources: Object.keys(server.apis ?? { [name]: {} }).filter((api) => ownValue(data.apis, api)?.mcp).length,
    path: isSingle ? '/mcp' : `/${name}/mcp`,
    readsCredentials: readsCredentials(name, server, data),
  }))
  const written = objectOf(objectOf(value).apis)
  const locate = (api: Parsed['apis'][string], name: string): ReturnType<typeof withLocations> => {
    const errorAtApi = errorsUnder(errorAt, 'apis', name)
    return withLocations(withMcpDefaults(api, objectOf(written[name]), folder, errorAtApi), folder, errorAtApi)
  }
  const apis = mapValues(data.apis, (api, name) => ({
    ...locate(api, name),
    hasSoleUser:
      api.mcp !== undefined &&
      !Object.values(servers).some(
        (server) => ownValue(server.apis, name) && (server.public || server.readsCredentials),
      ),
    unchecked_calls: api.unchecked_calls ?? (isRestricted(name, data, Object.values(servers)) ? 'deny' : 'allow'),
    secrets,
    ...contextOf(name, api.credentials),
  }))
  const store = data.store && { ...data.store, path: resolve(folder, data.store.path) }
  const audit = data.audit && { ...data.audit, path: resolve(folder, data.audit.path) }
  return { ...data, audit, store, apis, servers, errorAt }
}
