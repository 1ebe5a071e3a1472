import type { Searchable } from '../../core/source.ts'

/** What a verb does, in the terms of a REST API. */
export type Action = 'read' | 'create' | 'update' | 'delete'

/** Verbs that say no more than their action, and so stand for one another. */
const PLAIN: Record<Action, string> = {
  read: `get, list, show, fetch, retrieve, return, read, view, see, display, look up, lookup, look at, find out, know,
    describe, inspect, browse, enumerate, obtain, tell`,
  create: 'create, add, new, make, insert, set up, spin up, define, provision, generate, register, post',
  update: 'update, edit, change, modify, set, patch, alter, adjust, amend, correct, fix, replace, put',
  delete: `delete, remove, erase, destroy, drop, discard, purge, wipe, clear, strip, get rid, take off, take out,
    tear down, kick`,
}

/** Verbs with a meaning of their own, which an API may still spell as a plain action. */
const SPECIFIC: Record<Action, string> = {
  read: 'search, find, look for, check, download, count, compare, preview, query',
  create: `open, file, submit, publish, upload, write, start, begin, send, leave, put, save, store, issue, invite, attach,
    give, grant, assign, share, schedule, book, log, record, report, request, ask, draft, raise, comment, reply,
    subscribe, trigger, launch, apply, place, enable, turn on, install, import`,
  update: `rename, close, reopen, mark, move, resolve, dismiss, archive, configure, make, assign, save, store, apply,
    enable, disable, activate, deactivate, turn on, turn off, switch on, switch off, upgrade, downgrade, increase,
    decrease, extend, reschedule, resize, give, grant, promote, toggle, reset`,
  delete: `revoke, cancel, withdraw, take, disable, turn off, switch off, terminate, uninstall, detach, disconnect, leave,
    stop, dissolve, trash, unlink, unassign, unsubscribe, unregister, unset`,
}

/** The verbs in which APIs themselves state an action. */
export const CRUD_VERBS: ReadonlySet<string> = new Set(
  'get list return retrieve fetch create add post update edit set put patch delete remove'.split(' '),
)

interface Verb {
  actions: Action[]
  isPlain: boolean
}

export const VERBS = new Map<string, Verb>()
for (const table of [PLAIN, SPECIFIC]) {
  for (const [action, verbs] of Object.entries(table)) {
    for (const verb of verbs.split(/,\s+/)) {
      const known = VERBS.get(verb) ?? { actions: [], isPlain: table === PLAIN }
      VERBS.set(verb, { ...known, actions: [...known.actions, action as Action] })
    }
  }
}

const METHOD_ACTIONS: Record<string, Action[]> = {
  POST: ['create'],
  PUT: ['update', 'create'],
  PATCH: ['update'],
  DELETE: ['delete'],
}

/** What an operation does. Many APIs POST everything, so there its own verbs decide. */
export function actionsOf({ method, path }: Searchable, verbs: string[]): Action[] {
  const byMethod = METHOD_ACTIONS[method] ?? ['read']
  if (method !== 'POST' && method !== 'PUT') return byMethod
  const isClear = (verb: string): boolean => VERBS.get(verb)?.isPlain || verb === 'search' || verb === 'find'
  const byVerb = verbs.filter(isClear).flatMap((verb) => VERBS.get(verb)?.actions ?? [])
  if (byVerb.length > 0) return byVerb
  return method === 'POST' && path.endsWith('}') ? ['update'] : byMethod
}
