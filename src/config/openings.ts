// What an edit of the config opens up, and what it takes away. Every key that grants or restricts has a rule below.
import { isDeepStrictEqual } from 'node:util'
import { remember } from '../base/lazy.ts'
import { forEachPaced } from '../base/pace.ts'
import type { RateLimit } from '../core/caller.ts'
import { type JsonObject, mapValues, objectOf, ownValue } from '../json/value.ts'
import type { Config, ServerConfig } from './config.ts'
import type { RuleConfig } from './rules.ts'

export interface Comparison {
  /** What the edit permits that was not permitted before, such as `servers.zoo.public becomes true`. */
  openings: string[]
  /** The earlier config without what the edit takes away. It permits nothing that either of the two forbids. */
  narrowed: Config
}

/** Compares the values of one key. It adds to `openings`, and returns the stricter value. */
type Rule<T = never> = (before: T, after: T, key: string, openings: string[]) => unknown
type Entries = Record<string, unknown> | undefined
type List = readonly unknown[] | undefined

function difference(list: List, other: List): unknown[] {
  const known = new Set(other?.map((item) => JSON.stringify(item)))
  return list?.filter((item) => !known.has(JSON.stringify(item))) ?? []
}

/** Keys are counted, since even a digest does not belong in a log. */
function nameItems(key: string, items: unknown[]): string {
  const isNamed = !key.endsWith('.keys') && items.every((item) => typeof item === 'string')
  return isNamed ? items.join(', ') : `${items.length} ${items.length === 1 ? 'entry' : 'entries'}`
}

/** A list in which each item permits something. */
const grants: Rule<List> = (before, after, key, openings) => {
  const added = difference(after, before)
  if (added.length > 0) openings.push(`${key} gains ${nameItems(key, added)}`)
  return difference(before, difference(before, after))
}

/** A list in which each item forbids something. */
const restrictions: Rule<List> = (before, after, key, openings) => {
  const lost = difference(before, after)
  if (lost.length > 0) openings.push(`${key} loses ${nameItems(key, lost)}`)
  return after ? [...(before ?? []), ...difference(after, before)] : before
}

/** A list of what is permitted, without which everything is. */
const ceiling: Rule<List> = (before, after, key, openings) => {
  if (before && !after) openings.push(`${key} is removed`)
  return before && after ? grants(before, after, key, openings) : (before ?? after)
}

/** Two lists of patterns can overlap with no pattern in common, so a list with a new pattern counts as wider. */
const patterns: Rule<List> = (before, after, key, openings) => {
  const common = ceiling(before, after, key, openings)
  return before && difference(after, before).length > 0 ? before : common
}

/** A setting that permits something when it has this value. */
function permitsIf(open: unknown): Rule<unknown> {
  return (before, after, key, openings) => {
    if (before !== open && after === open) openings.push(`${key} becomes ${open}`)
    return before === open ? after : before
  }
}

/** A setting whose values permit more and more. */
function levels(...order: unknown[]): Rule<unknown> {
  return (before, after, key, openings) => {
    const isRaised = order.indexOf(after) > order.indexOf(before)
    if (isRaised) openings.push(`${key} becomes ${after}`)
    return isRaised ? before : after
  }
}

/** A switch whose default depends on other settings, so that leaving out `false` may turn it on. */
const switchedOn: Rule<boolean | undefined> = (before, after, key, openings) => {
  const isOpened = before !== after && (after === true || before === false)
  if (isOpened) openings.push(`${key} ${after ? 'becomes true' : 'is removed'}`)
  return isOpened ? before : after
}

/** A setting that restricts for as long as it is there. */
const restriction: Rule<unknown> = (before, after, key, openings) => {
  if (before !== undefined && after === undefined) openings.push(`${key} is removed`)
  return before ?? after
}

const rateLimit: Rule<RateLimit | undefined> = (before, after, key, openings) => {
  if (!before || !after) return restriction(before, after, key, openings)
  const isRaised = after.calls / after.seconds > before.calls / before.seconds
  if (isRaised) openings.push(`${key} is raised`)
  return isRaised ? before : after
}

/** Keys without a rule stay as they were. */
function fields(rules: Record<string, Rule>): Rule<unknown> {
  return (before, after, key, openings) => {
    const [was, is] = [objectOf(before), objectOf(after)]
    const stricter = { ...was }
    for (const [name, rule] of Object.entries(rules)) {
      if (was[name] === undefined && is[name] === undefined) continue
      stricter[name] = rule(was[name] as never, is[name] as never, key ? `${key}.${name}` : name, openings)
    }
    return stricter
  }
}

/** Something that permits by being there. */
function grant(rule: Rule<unknown>): Rule<unknown> {
  return (before, after, key, openings) => {
    if (after && !before) openings.push(`${key} is new`)
    return before && after ? rule(before, after, key, openings) : undefined
  }
}

function namesIn(before: Entries, after: Entries): Set<string> {
  return new Set(Object.keys(before ?? {}).concat(Object.keys(after ?? {})))
}

function each(rule: Rule<unknown>): Rule<Entries> {
  return (before = {}, after = {}, key, openings) => {
    const entries = Array.from(namesIn(before, after), (name) => [
      name,
      rule(ownValue(before, name), ownValue(after, name), `${key}.${name}`, openings),
    ])
    return Object.fromEntries(entries.filter(([, value]) => value))
  }
}

/** As `each`, for a section that may have many thousands of entries. */
async function eachPaced(
  rule: Rule<unknown>,
  ...[before = {}, after = {}, key, openings]: Parameters<Rule<Entries>>
): Promise<JsonObject> {
  const stricter: JsonObject = {}
  await forEachPaced(namesIn(before, after), (name) => {
    const value = rule(ownValue(before, name), ownValue(after, name), `${key}.${name}`, openings)
    if (value) stricter[name] = value
  })
  return stricter
}

/** Who vouches for callers. With any of these settings changed it admits other people, and none of the earlier. */
function provider(identifying: string[], rule: Rule<unknown>): Rule<unknown> {
  return grant((before, after, key, openings) => {
    const changed = identifying.find((name) => !isDeepStrictEqual(objectOf(before)[name], objectOf(after)[name]))
    if (changed) openings.push(`${key}.${changed} is changed`)
    return changed ? undefined : rule(before, after, key, openings)
  })
}

function subscriptions(scopes: Rule): Rule<Entries> {
  return each(grant(fields({ scopes, rate_limit: rateLimit, read_only: permitsIf(false) })))
}

const CONSUMER = grant(
  fields({
    keys: grants,
    client_ids: grants,
    groups: grants,
    people: grants,
    credentials: each(each(restriction) as Rule<unknown>),
    subscriptions: subscriptions(grants),
  }),
)

const PROVIDERS = fields({
  oauth: provider(
    ['issuer', 'jwks_uri', 'audience', 'audience_claim', 'groups_claim'],
    fields({ subscriptions: subscriptions(ceiling) }),
  ),
  sign_in: provider(
    ['issuer', 'authorize_url', 'user_url', 'subject_claim', 'groups_claim'],
    fields({ trusted_client_hosts: grants }),
  ),
})

const TOOLS = each(fields({ scopes: restrictions, rate_limit: rateLimit, select: restriction, read_only: switchedOn }))

/** A numbered tool that gets an entry of its own loses the restrictions of the name that it was numbered from. */
const tools: Rule<JsonObject> = (before, after, key, openings) => {
  const inherited = mapValues(after, (_, name) => {
    const { scopes, rate_limit, select } = objectOf(ownValue(before, name.replace(/_\d+$/, '')))
    return { scopes, rate_limit, select }
  })
  const stricter = Object.entries(objectOf(TOOLS({ ...inherited, ...before }, after, key, openings)))
  const hasSettings = (entry: unknown): boolean => Object.values(objectOf(entry)).some((value) => value !== undefined)
  return Object.fromEntries(stricter.filter(([name, entry]) => Object.hasOwn(before, name) || hasSettings(entry)))
}

/** A rule restricts, but for its `treat_as_read`, which opens its tools to callers who may only read. */
const rules: Rule<RuleConfig[] | undefined> = (before = [], after = [], key, openings) => {
  const restricting = (all: RuleConfig[]): object[] =>
    all.flatMap(({ treat_as_read, ...rule }) =>
      (rule.deny ?? rule.approve ?? rule.scopes ?? rule.rate_limit) ? rule : [],
    )
  const reads = (all: RuleConfig[]): string[] => all.flatMap((rule) => (rule.treat_as_read ? rule.tools : []))
  const kept = restrictions(restricting(before), restricting(after), key, openings) as object[]
  const tools = grants(reads(before), reads(after), `treat_as_read of ${key}`, openings) as string[]
  if (isDeepStrictEqual(before, after)) return before
  return tools.length > 0 ? [...kept, { tools, treat_as_read: true }] : kept
}

/** Whether a server's edit lifts a restriction under `tools` or `rules`. */
export function liftsToolRestriction(before: ServerConfig, after: ServerConfig): boolean {
  const openings: string[] = []
  fields({ tools, rules })(before, after, '', openings)
  return openings.length > 0
}

const SERVER = grant(
  fields({
    public: permitsIf(true),
    readsCredentials: (before: boolean, after: boolean) => before || after,
    apis: each(
      grant(
        fields({
          include: patterns,
          exclude: restrictions,
          read_only: permitsIf(false),
          resources: switchedOn,
          prompts: switchedOn,
        }),
      ),
    ),
    tools,
    rules,
    approve_writes: permitsIf(false),
    code: levels(undefined, 'read', 'write'),
  }),
)

/** A command's last arguments may restrict it, as `--read-only` does. They are not named, since they may be secrets. */
const commandArguments: Rule<List> = (before = [], after = [], key, openings) => {
  const isCut = after.length < before.length && isDeepStrictEqual(after, before.slice(0, after.length))
  if (isCut) openings.push(`${key} is cut short`)
  return before
}

const API = fields({
  mcp: fields({ args: commandArguments, env: each(restriction) as Rule<unknown> }),
  sessions: fields({ shared: permitsIf(true) }),
  // Without these, calls go to the document's own servers, or lack a header that says who makes them.
  base_url: restriction,
  headers: each(restriction) as Rule<unknown>,
  credentials: each(fields({ personal: restriction })) as Rule<unknown>,
  allowed_hosts: patterns,
  overlays: restrictions,
  unchecked_calls: permitsIf('allow'),
})

const GATEWAY = fields({ listen: fields({ allowed_origins: grants }), audit: restriction })

const ACCESS_CONTROL = ['consumers', 'oauth', 'sign_in']

function accessControlOf(config: object): JsonObject | undefined {
  const entries = ACCESS_CONTROL.map((key) => [key, objectOf(config)[key]])
  return entries.some(([, value]) => value) ? Object.fromEntries(entries) : undefined
}

async function compareAccess(before: Config, after: Config, openings: string[]): Promise<unknown> {
  const [was, is] = [accessControlOf(before), accessControlOf(after)]
  if (was && !is) openings.push('access control is removed, so callers need no credentials')
  if (!was || !is) return was ?? is
  const consumers = await eachPaced(CONSUMER, before.consumers, after.consumers, 'consumers', openings)
  return { ...objectOf(PROVIDERS(was, is, '', openings)), consumers }
}

export async function compareConfigs(before: Config, after: Config): Promise<Comparison> {
  const openings: string[] = []
  const access = await compareAccess(before, after, openings)
  const servers = await eachPaced(SERVER, before.servers, after.servers, 'servers', openings)
  // An API's settings make its loader, so they are taken whole or not at all.
  for (const [name, api] of Object.entries(after.apis))
    API(ownValue(before.apis, name) ?? api, api, `apis.${name}`, openings)
  const narrowed = { ...objectOf(GATEWAY(before, after, '', openings)), ...objectOf(access), servers }
  return { openings, narrowed: narrowed as Config }
}

const narrowings = new WeakMap<Config, WeakMap<Config, Promise<Config>>>()

/** `before` without what `after` takes away. The same two configs give the same object. */
export function narrow(before: Config, after: Config): Promise<Config> {
  const known = remember(narrowings, after, () => new WeakMap())
  return remember(known, before, async () => (await compareConfigs(before, after)).narrowed)
}
