// Reads what a server offers, each list to its last page.
import { messageOf } from '../../base/error.ts'
import { formatSize, plural } from '../../base/text.ts'
import { LISTS, type ListName, type Requester } from '../../core/features.ts'
import { arrayOf, isObject, type JsonObject, objectOf, stringOf } from '../../json/value.ts'
import { unsent } from './client/failure.ts'
import { resultOf } from './client/handshake.ts'
import { mendEntry } from './definition.ts'
import type { Upstream } from './upstream.ts'

export interface Listing {
  title: string
  instructions: string
  capabilities: JsonObject
  /** The transport and the revision, for an operator. */
  protocol: string
  lists: Partial<Record<ListName, readonly JsonObject[]>>
  warnings: string[]
}

const MOST = { pages: 1000, entries: 10_000, bytes: 32 * 2 ** 20 }
const UNKNOWN_METHOD = -32601

export async function readList(
  upstream: Upstream,
  name: ListName,
  call: Requester | undefined,
  timeout = upstream.listTimeout,
): Promise<JsonObject[]> {
  const { method, key } = LISTS[name]
  const deadline = performance.now() + timeout
  const entries: JsonObject[] = []
  const cursors = new Set<string>()
  let bytes = 0
  for (let cursor: string | undefined; ; cursors.add(cursor)) {
    const response = await upstream.send({ method, params: { cursor } }, { call, isRepeatable: true, timeout })
    if (response.error?.code === UNKNOWN_METHOD) return []
    const page = resultOf(method, response)
    // Go writes an empty list as null.
    if (page[name] !== null && !Array.isArray(page[name])) throw unsent(`answered ${method} without a list`)
    for (const entry of arrayOf(page[name])) {
      // The lock holds a digest of a tool as it was written, so tools are mended later.
      if (isObject(entry) && typeof entry[key] === 'string')
        entries.push(name === 'tools' ? entry : mendEntry(entry, key))
    }
    bytes += response.result?.reduce((size, { whole }) => size + whole.length, 0) ?? 0
    if (entries.length > MOST.entries) throw unsent(`lists more than ${plural(MOST.entries, 'item')} in ${method}`)
    if (bytes > MOST.bytes) throw unsent(`lists more than ${formatSize(MOST.bytes)} in ${method}`)
    cursor = stringOf(page.nextCursor)
    if (!cursor) return entries
    if (cursors.has(cursor)) throw unsent(`never ends its list: ${method} gives the same cursor again`)
    if (cursors.size + 1 >= MOST.pages)
      throw unsent(`does not end its list: ${method} has more than ${plural(MOST.pages, 'page')}`)
    if (performance.now() > deadline)
      throw unsent(`does not end its list: ${method} takes more than ${timeout / 1000} s (timeout)`)
  }
}

/** Rejects unless the tools can be listed. Another list that fails costs only itself. */
export async function readListing(upstream: Upstream, call?: Requester): Promise<Listing> {
  const session = await upstream.sessionOf(call)
  const { about } = session
  const info = objectOf(about.serverInfo ?? objectOf(about._meta)['io.modelcontextprotocol/serverInfo'])
  const warnings: string[] = []
  const read = async (name: ListName): Promise<[ListName, JsonObject[] | undefined]> => {
    // Some servers forget to declare their tools.
    const isOffered =
      session.offers(LISTS[name].capability) ||
      (name === 'tools' && !session.offers('resources') && !session.offers('prompts'))
    try {
      return [name, isOffered ? await readList(upstream, name, call) : []]
    } catch (error) {
      if (name === 'tools') throw error
      warnings.push(messageOf(error))
      return [name, undefined]
    }
  }
  const lists = Object.fromEntries(await Promise.all((Object.keys(LISTS) as ListName[]).map(read)))
  return {
    title: stringOf(info.title) ?? stringOf(info.name) ?? upstream.context.name,
    instructions: stringOf(about.instructions) ?? '',
    capabilities: objectOf(about.capabilities),
    protocol: `${session.transport.kind}, ${session.revision}`,
    lists,
    warnings: warnings.sort(),
  }
}
