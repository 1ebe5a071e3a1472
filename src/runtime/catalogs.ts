// One server's catalog over time. An API whose new source does not fit the server is held back there, by itself.
import { errorsUnder } from '../base/error.ts'
import { buildCatalog } from '../builtin/catalog.ts'
import type { Config, ServerConfig } from '../config/config.ts'
import type { Catalog } from '../core/catalog.ts'
import type { SelectionOptions } from '../core/selection.ts'
import type { Api } from '../core/source.ts'

export interface BuiltCatalog {
  catalog: Catalog
  /** Why an API's newest source is not in it, by the API's name. */
  heldBack: ReadonlyMap<string, unknown>
  /** What it was asked to be built from. */
  settings: string
  newest: ReadonlyMap<string, Api | undefined>
}

/** What a server could serve of one API. */
export interface Choice {
  name: string
  newest: Api | undefined
  /** What it serves now. */
  earlier: Api | undefined
}

export interface CatalogRequest extends Omit<SelectionOptions, 'errorAt'> {
  name: string
  config: Config
  choices: readonly Choice[]
}

export function buildServerCatalog(
  { name, config, served, isLenient }: Omit<CatalogRequest, 'choices'>,
  apis: readonly Api[],
): Promise<Catalog> {
  const options = { errorAt: errorsUnder(config.errorAt, 'servers', name), served, isLenient }
  return buildCatalog(config.servers[name] as ServerConfig, apis, config.limits, options)
}

/** The catalog with each API's newest source, but for those in `held`. */
async function buildWithout(held: Pick<ReadonlySet<string>, 'has'>, request: CatalogRequest): Promise<Catalog> {
  const apis = request.choices.flatMap(({ name, newest, earlier }) => (held.has(name) ? earlier : newest) ?? [])
  const catalog = await buildServerCatalog(request, apis)
  catalog.assertCanSend()
  return catalog
}

/** Starts from a set of sources that fits, and takes the others on one by one. Throws `failure` if none fits. */
async function holdBackMisfits(
  request: CatalogRequest,
  suspects: Iterable<string>,
  failure: unknown,
): Promise<Pick<BuiltCatalog, 'catalog' | 'heldBack'>> {
  const changed = request.choices.filter(({ newest, earlier }) => newest !== earlier).map(({ name }) => name)
  for (const names of [[...suspects].filter((name) => changed.includes(name)), changed]) {
    const heldBack = new Map(names.map((name) => [name, failure]))
    let catalog = names.length > 0 && (await buildWithout(heldBack, request).catch(() => undefined))
    if (!catalog) continue
    for (const name of names) {
      heldBack.delete(name)
      try {
        catalog = await buildWithout(heldBack, request)
      } catch (error) {
        heldBack.set(name, error)
      }
    }
    return { catalog, heldBack }
  }
  throw failure
}

function isUpToDate({ catalog, heldBack, newest: offered }: BuiltCatalog, choices: readonly Choice[]): boolean {
  const isSame = ({ name, newest, earlier }: Choice): boolean =>
    offered.get(name) === newest && (!heldBack.has(name) || !earlier || catalog.apis.includes(earlier))
  return offered.size === choices.length && choices.every(isSame)
}

/** Returns `previous` if nothing has changed. Throws if the server's config fits none of its sources. */
export async function updateCatalog(
  request: CatalogRequest,
  previous: BuiltCatalog | undefined,
): Promise<BuiltCatalog> {
  const { name, config, choices } = request
  const settings = JSON.stringify([config.servers[name], config.limits])
  if (previous?.settings === settings && isUpToDate(previous, choices)) return previous
  const built = await buildWithout(new Set(), request).then(
    (catalog) => ({ catalog, heldBack: new Map() }),
    (failure) => holdBackMisfits(request, previous?.heldBack.keys() ?? [], failure),
  )
  return { ...built, settings, newest: new Map(choices.map(({ name, newest }) => [name, newest])) }
}
