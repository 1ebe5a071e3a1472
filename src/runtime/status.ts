// What the log and the console say of the APIs and of the last reload.
import { FerruleError, messageOf } from '../base/error.ts'
import { remember } from '../base/lazy.ts'
import type { Log } from '../base/log.ts'
import { plural } from '../base/text.ts'
import type { Api, Source } from '../core/source.ts'
import type { Apis } from './apis.ts'
import type { Edits, HeldEdit } from './edits.ts'
import type { ServerState } from './servers.ts'

export interface ApiStatus {
  name: string
  /** A `stale` API is served as it was before something went wrong, or while its new settings load. */
  state: 'ready' | 'stale' | 'loading' | 'down'
  problems: string[]
  isRetrying: boolean
  /** The tools that differ from the lock file. */
  withheld: { name: string; difference: string }[]
}

export interface Status {
  apis: ApiStatus[]
  /** All that is wrong, with the config or with an API. */
  problems: string[]
  /** What the last accepted edit opened up. */
  opened: string[]
  held?: HeldEdit
  /** The servers on which, so far, only what the last edit takes away is in force. */
  waiting: string[]
  /** Keys under `tools` and patterns of rules that cannot be checked until the APIs that are down have loaded. */
  unchecked: string[]
  /** The edited keys that take a restart. */
  needsRestart: string[]
}

const MOST_NAMED = 10

function linesOf(failure: unknown): string[] {
  return failure instanceof FerruleError ? failure.lines : [`Unexpected: ${messageOf(failure)}`]
}

function problemsOf(failures: unknown[]): string[] {
  return [...new Set(failures.filter(Boolean).flatMap(linesOf))]
}

function apiStatuses(apis: Apis, servers: ReadonlyMap<string, ServerState>): ApiStatus[] {
  const served = new Map<string, Api>()
  const misfits = new Map<string, unknown[]>()
  for (const { catalog, heldBack } of servers.values()) {
    for (const api of catalog.apis) served.set(api.name, api)
    for (const [name, failure] of heldBack) remember(misfits, name, () => []).push(failure)
  }
  return Array.from(apis.states.values(), ({ name, source, failure, isRetrying }): ApiStatus => {
    const problems = problemsOf([failure, ...(misfits.get(name) ?? [])])
    const api = served.get(name)
    const absent = problems.length > 0 ? 'down' : 'loading'
    const state = source && problems.length === 0 ? 'ready' : api ? 'stale' : absent
    const withheld = Array.from(api?.withheld ?? [], ([{ name }, difference]) => ({ name, difference }))
    return { name, state, problems, isRetrying, withheld }
  })
}

export function statusOf(
  edits: Edits,
  apis: Apis,
  servers: ReadonlyMap<string, ServerState>,
  needsRestart: string[],
): Status {
  const statuses = apiStatuses(apis, servers)
  const mistakes = problemsOf([...edits.failures, ...Array.from(servers.values(), ({ mistake }) => mistake)])
  return {
    apis: statuses,
    problems: [...new Set([...mistakes, ...statuses.flatMap(({ problems }) => problems)])],
    opened: edits.opened,
    held: edits.held,
    waiting: [...servers].flatMap(([name, { narrowed }]) => (narrowed ? name : [])),
    unchecked: statuses.some(({ state }) => state === 'down')
      ? [...servers].flatMap(([name, { catalog }]) => catalog.unmatched.map(({ text }) => `"${text}" in ${name}`))
      : [],
    needsRestart,
  }
}

function listOf(items: readonly string[]): string {
  const rest = items.length > MOST_NAMED ? [`and ${items.length - MOST_NAMED} more`] : []
  return [...items.slice(0, MOST_NAMED), ...rest].join('; ')
}

function errorsIn({ apis, problems }: Status): string[] {
  const down = apis.filter(({ state }) => state === 'down')
  const told = new Set(down.flatMap((api) => api.problems))
  return [
    ...down.map(({ name, problems, isRetrying }) => {
      return `The API "${name}" is not served${isRetrying ? ' yet, and is tried again' : ''}. ${problems.join(' ')}`
    }),
    ...problems
      .filter((problem) => !told.has(problem))
      .map((problem) => `Part of the reload failed, and for it the last good state is still served. ${problem}`),
  ]
}

function warningsIn({ apis, opened, held, unchecked, needsRestart }: Status): string[] {
  const warnings = apis.flatMap(({ name, withheld }) => {
    if (withheld.length === 0) return []
    const differences = listOf(withheld.map((tool) => `${tool.name} ${tool.difference}`))
    return `${name}: ferrule.lock withholds ${plural(withheld.length, 'tool')} until the next "ferrule lock": ${differences}.`
  })
  if (opened.length > 0) warnings.push(`The edit opens up access: ${listOf(opened)}.`)
  if (held) {
    const remedy = 'If it is meant, send SIGHUP, apply it in the console, or restart.'
    warnings.push(
      `The edit may be half written, since ${held.reason}. What it opens up waits: ${listOf(held.openings)}. ${remedy}`,
    )
  }
  if (unchecked.length > 0) {
    warnings.push(`These match nothing so far, and are checked once every API has loaded: ${listOf(unchecked)}.`)
  }
  if (needsRestart.length > 0) warnings.push(`A change of ${needsRestart.join(', ')} takes a restart.`)
  return warnings
}

/** Logs each thing once, and not again at every reload while it lasts. */
export class StatusLog {
  readonly #log: Log
  readonly #described = new WeakSet<Source>()
  #logged = new Set<string>()

  constructor(log: Log) {
    this.#log = log
  }

  /** Whoever has just edited the config, or asked for a reload, is told everything again. */
  forget(): void {
    this.#logged.clear()
  }

  write(status: Status, apis: Apis): void {
    for (const { name, source } of apis.states.values()) {
      if (!source || this.#described.has(source)) continue
      this.#described.add(source)
      for (const warning of source.warnings()) this.#log.warn(`${name}: ${warning}`)
    }
    const [warnings, errors] = [warningsIn(status), errorsIn(status)]
    for (const warning of warnings) if (!this.#logged.has(warning)) this.#log.warn(warning)
    for (const error of errors) if (!this.#logged.has(error)) this.#log.error(error)
    this.#logged = new Set([...warnings, ...errors])
  }
}
