// What an MCP server has beside its tools: resources, prompts, completion and logging.
import { type Member, readMembers } from '../json/members.ts'
import type { JsonObject } from '../json/value.ts'
import { type Wire, wireToBytes } from '../json/wire.ts'
import type { InputRequired } from './input.ts'
import type { Api } from './source.ts'
import type { CallContext } from './tool.ts'

/** Each list by the member of the result that holds it, with its method, its capability and what names an entry. */
export const LISTS = {
  tools: { method: 'tools/list', capability: 'tools', key: 'name' },
  resources: { method: 'resources/list', capability: 'resources', key: 'uri' },
  resourceTemplates: { method: 'resources/templates/list', capability: 'resources', key: 'uriTemplate' },
  prompts: { method: 'prompts/list', capability: 'prompts', key: 'name' },
} as const

export type ListName = keyof typeof LISTS

/** As much of a call as decides which session and credentials it gets. */
export type Requester = Pick<CallContext, 'caller' | 'headers'>

export interface Features {
  /** As the server declared them. */
  readonly capabilities: JsonObject
  /** As they were listed to the gateway. A list that could not be read is absent. */
  readonly lists: Partial<Record<ListName, readonly JsonObject[]>>
  /** It changes with its resources, templates and prompts. */
  readonly digest: string
  /** Its transport and revision, for an operator. */
  readonly protocol: string
  /** How many sessions or processes it has now. */
  readonly sessions: number
  /** The same object for as long as its subscriptions hold. */
  readonly notifier: Notifier
  /** A list as it is now in the caller's own session. */
  list(name: ListName, call: Requester): Promise<readonly JsonObject[]>
  /** Gives the members of the result. The server's error is thrown as a `Refusal`. */
  request(method: string, params: JsonObject, call: CallContext): Promise<readonly Member[] | InputRequired>
}

/** Each method gives the function that stops it. */
export interface Notifier {
  /** `onChange` gets the capability whose list has changed in the caller's session. */
  watch(call: Requester, onChange: (capability: string) => void): () => void
  subscribe(uri: string, call: Requester, onUpdate: (params: JsonObject) => void): Promise<() => void>
}

/** The levels of log messages, from the least severe. */
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency']

export function isAtLeast(level: unknown, least: string): boolean {
  return LOG_LEVELS.indexOf(level as string) >= LOG_LEVELS.indexOf(least)
}

/** An MCP source on one server, with what that server passes on of it. */
export interface Provider {
  /** Its API's name. */
  readonly name: string
  readonly api: Api
  readonly features: Features
  readonly prefix: string
  /** Whether the server keeps any of its tools, or part of their results, from some caller. */
  readonly isRestricted: boolean
  readonly resources: boolean
  readonly prompts: boolean
}

/** The members of a result's `_meta`, but for the one that names the server, which the gateway is. */
export function metaToPass(meta: Wire): Wire | undefined {
  const kept = readMembers(wireToBytes(meta), Infinity)?.filter(
    ({ key }) => key !== 'io.modelcontextprotocol/serverInfo',
  )
  return kept?.length ? (kept.map(({ whole }) => whole).join(',') as Wire) : undefined
}
