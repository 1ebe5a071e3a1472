import { type ErrorAt, errorsUnder, FerruleError } from '../base/error.ts'
import { buildCatalog } from '../builtin/catalog.ts'
import type { ApiConfig, Config } from '../config/config.ts'
import { CallLimiter } from '../core/call-limiter.ts'
import type { Catalog } from '../core/catalog.ts'
import type { Api } from '../core/source.ts'
import type { Tls } from '../http-client/dispatcher.ts'
import { type Pools, readTls } from '../http-client/pools.ts'
import { nameOf } from '../sources/openapi/document/file.ts'
import type { Document } from '../sources/openapi/loading/document.ts'
import type { Documents } from '../sources/openapi/loading/documents.ts'
import { OpenApiSource } from '../sources/openapi/source.ts'

interface BuiltApi {
  api: Api & { source: OpenApiSource }
  document: Document
  /** The settings that it was built from. */
  key: string
}

/** The APIs and the servers' catalogs of one config. */
export interface Catalogs {
  config: Config
  apis: ReadonlyMap<string, BuiltApi>
  servers: ReadonlyMap<string, Catalog>
}

interface Building {
  documents: Documents
  pools: Pools
  /** What has not changed since is kept, with its compiled tools and its tokens. */
  previous?: Catalogs
  /** Whether a document stays as `previous` has it, though a newer reading is there. */
  keepsDocuments?: boolean
}

async function inputsOf(
  name: string,
  config: Config,
  documents: Documents,
): Promise<{ tls?: Tls; document: Document }> {
  const options = config.apis[name] as ApiConfig
  const tls = await readTls(options.tls, errorsUnder(config.errorAt, 'apis', name))
  return { tls, document: await documents.get(options, tls, config.limits) }
}

/** Reads a config's new documents side by side, so that its build waits for none. The build tells what failed. */
export async function readDocuments(config: Config, documents: Documents): Promise<void> {
  await Promise.allSettled(Object.keys(config.apis).map((name) => inputsOf(name, config, documents)))
}

/** A file that cannot be opened is a mistake in the config rather than in the document. */
function placed(failure: unknown, { overlays }: ApiConfig, errorAt: ErrorAt): unknown {
  if (!(failure instanceof FerruleError) || failure.code !== 'invalid_usage') return failure
  const overlay = overlays.findIndex((url) => failure.message.startsWith(`${nameOf(url)}: `))
  return errorAt(overlay < 0 ? ['openapi'] : ['overlays', overlay], failure.message)
}

async function buildApi(
  name: string,
  config: Config,
  { documents, pools, previous, keepsDocuments }: Building,
): Promise<BuiltApi> {
  const options = config.apis[name] as ApiConfig
  const errorAt = errorsUnder(config.errorAt, 'apis', name)
  const { tls, document } = await inputsOf(name, config, documents)
  const before = previous?.apis.get(name)
  const description =
    keepsDocuments && before?.document === document ? before.api.source.description : document.description
  if (!description) throw placed(document.failure, options, errorAt)
  const maxJsonDepth = config.limits.max_json_depth
  const key = JSON.stringify([options, tls, maxJsonDepth])
  if (before?.key === key && before.api.source.description === description) return before
  const dispatcher = pools.for(`api ${name}`, tls, options.max_origins)
  const source = new OpenApiSource({ config: options, description, dispatcher, maxJsonDepth, errorAt })
  return { api: { name, source, calls: before?.api.calls ?? new CallLimiter() }, document, key }
}

export async function buildCatalogs(config: Config, building: Building): Promise<Catalogs> {
  const built = new Map<string, BuiltApi>()
  for (const name of Object.keys(config.apis)) built.set(name, await buildApi(name, config, building))
  const apis = new Map(Array.from(built, ([name, { api }]) => [name, api]))
  const servers = new Map<string, Catalog>()
  for (const [name, options] of Object.entries(config.servers)) {
    const before = building.previous?.servers.get(name)
    const isSame =
      before?.apis.every((api) => apis.get(api.name) === api) &&
      JSON.stringify(building.previous?.config.servers[name]) === JSON.stringify(options)
    const errorAt = errorsUnder(config.errorAt, 'servers', name)
    const served = Object.keys(options.apis).map((api) => apis.get(api) as Api)
    const catalog =
      before && isSame ? before : await buildCatalog(options, served, config.limits.max_json_depth, errorAt)
    servers.set(name, catalog)
  }
  return { config, apis: built, servers }
}
