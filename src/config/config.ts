import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type * as z from 'zod'
import { type Blame, FerruleError } from '../base/error.ts'
import { mapValues } from '../base/json.ts'
import type { KeyPath } from '../base/yaml.ts'
import { explainIssues, wordIssue } from './explain.ts'
import { configSchema, serverSchema } from './schema.ts'
import { expandVariables, secretsIn } from './variables.ts'

/** What `ferrule.yaml` holds. */
export type GatewayConfig = z.input<typeof configSchema>

type Parsed = z.output<typeof configSchema>
type ParsedServer = z.output<typeof serverSchema>

/** Its `openapi` and `overlays` are URLs, and the paths in its `tls` are absolute. */
export type ApiConfig = Parsed['apis'][string] & { secrets: string[] }
export type ServerConfig = ParsedServer & { apis: NonNullable<ParsedServer['apis']>; path: string }

/** The one form that a file, flags or an object takes, with every default set. */
export interface Config extends Omit<Parsed, 'apis' | 'servers'> {
  apis: Record<string, ApiConfig>
  servers: Record<string, ServerConfig>
  blame: Blame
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

function locateApi(api: Parsed['apis'][string], folder: string, fail: (key: string) => Error): Parsed['apis'][string] {
  const urlOf = (key: string, location: string): string => {
    if (!/^[a-z][a-z\d+.-]+:\/\//i.test(location)) return pathToFileURL(resolve(folder, location)).href
    const url = URL.parse(location)
    if (!url || !/^(https?|file):$/.test(url.protocol)) throw fail(key)
    url.hash = ''
    return url.href
  }
  return {
    ...api,
    openapi: urlOf('openapi', api.openapi),
    overlays: api.overlays.map((overlay) => urlOf('overlays', overlay)),
    tls: api.tls && mapValues(api.tls, (path) => path && resolve(folder, path)),
  }
}

export function parseConfig({ value, folder, placeOf, isSingle }: WrittenConfig): Config {
  const blame: Blame = (path, message) => new FerruleError('invalid_config', message, { at: placeOf(path) })
  const { data, error } = configSchema.safeParse(expandVariables(value, blame), { error: wordIssue })
  if (error) throw explainIssues(error.issues, value, blame)
  const secrets = secretsIn(value)
  const apis = mapValues(data.apis, (api, name) => ({
    ...locateApi(api, folder, (key) => blame(['apis', name, key], 'Expected a path, or an http or https URL.')),
    secrets,
  }))
  const servers = mapValues(data.servers ?? mapValues(apis, () => serverSchema.parse({})), (server, name) => ({
    ...server,
    apis: server.apis ?? { [name]: { exclude: [], read_only: false } },
    path: isSingle ? '/mcp' : `/${name}/mcp`,
  }))
  return { ...data, apis, servers, blame }
}
