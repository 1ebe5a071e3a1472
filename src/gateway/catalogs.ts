import { type Blame, blameUnder, FerruleError } from '../base/error.ts'
import { remember } from '../base/lazy.ts'
import type { ApiConfig, Config } from '../config/config.ts'
import type { Description } from '../openapi/description.ts'
import { nameOf } from '../openapi/file.ts'
import { Schemas } from '../schema/schemas.ts'
import type { Api } from '../tools/api.ts'
import { buildCatalog, type Catalog } from '../tools/catalog.ts'
import { Backend } from '../upstream/backend.ts'
import type { Tls } from '../upstream/dispatcher.ts'
import type { Document } from './document.ts'
import type { Documents } from './documents.ts'
import { type Pools, readTls } from './pools.ts'

interface BuiltApi {
  api: Api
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

const schemasOf = new WeakMap<Description, Schemas>()

async function inputsOf(
  name: string,
  config: Config,
  documents: Documents,
): Promise<{ tls?: Tls; document: Document }> {
  const options = config.apis[name] as ApiConfig
  const tls = await readTls(options.tls, blameUnder(config.blame, 'apis', name))
  return { tls, document: await documents.get(options, tls, config.limits) }
}

/** Reads a config's new documents side by side, so that its build waits for none. The build tells what failed. */
export async function readDocuments(config: Config, documents: Documents): Promise<void> {
  await Promise.allSettled(Object.keys(config.apis).map((name) => inputsOf(name, config, documents)))
}

/** A file that cannot be opened is a mistake in the config rather than in the document. */
function placed(failure: unknown, { overlays }: ApiConfig, blame: Blame): unknown {
  if (!(failure instanceof FerruleError) || failure.code !== 'invalid_usage') return failure
  const overlay = overlays.findIndex((url) => failure.message.startsWith(`${nameOf(url)}: `))
  return blame(overlay < 0 ? ['openapi'] : ['overlays', overlay], failure.message)
}

async function buildApi(
  name: string,
  config: Config,
  { documents, pools, previous, keepsDocuments }: Building,
): Promise<BuiltApi> {
  const options = config.apis[name] as ApiConfig
  const blame = blameUnder(config.blame, 'apis', name)
  const { tls, document } = await inputsOf(name, config, documents)
  const before = previous?.apis.get(name)
  const description = keepsDocuments && before?.document === document ? before.api.description : document.description
  if (!description) throw placed(document.failure, options, blame)
  const maxJsonDepth = config.limits.max_json_depth
  const key = JSON.stringify([options, tls, maxJsonDepth])
  if (before?.key === key && before.api.description === description) return before
  const api: Api = {
    name,
    description,
    schemas: remember(schemasOf, description, () => new Schemas(description)),
    backend: new Backend(options, description, pools.for(`api ${name}`, tls, options.max_origins), blame),
    emptyBody: options.empty_body,
    hasOutputSchemas: options.output_schema === 'auto',
    maxJsonDepth,
  }
  return { api, document, key }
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
    const blame = blameUnder(config.blame, 'servers', name)
    servers.set(name, before && isSame ? before : await buildCatalog(options, apis, blame))
  }
  return { config, apis: built, servers }
}

/** Throws unless every tool has somewhere to send its requests. Reading a document needs no such place; serving does. */
export function assertCanSend(catalog: Catalog): void {
  for (const api of catalog.apis) {
    const tools = [...catalog.tools.values()].filter((tool) => tool.api === api)
    api.backend.assertCanSend(tools.map(({ operation }) => operation))
  }
}
