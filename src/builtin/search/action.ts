import { singular } from './words.ts'

/** What a verb does, in the terms of a REST API. To pause or to sign is `other`. */
export type Action = 'read' | 'create' | 'update' | 'delete' | 'other'

/** Verbs that say no more than their action, and so stand for one another. */
const PLAIN = {
  read: `get, list, show, fetch, retrieve, return, read, view, see, display, look up, lookup, look at, find out, know,
    describe, inspect, browse, enumerate, obtain, pull up, bring up, go through, examine, print`,
  create: 'create, add, new, make, insert, set up, spin up, stand up, define, provision, generate, post, establish',
  update: `update, edit, change, modify, set, patch, alter, adjust, amend, correct, fix, replace, put, revise, rewrite,
    reword, tweak, overwrite`,
  delete: `delete, remove, erase, destroy, drop, discard, purge, wipe, clear, strip, get rid, take off, take out, take down,
    take away, tear down, kick, kick out, throw away, throw out, clean up, clear out, scrap, disband, dissolve, forget,
    eliminate, dispose`,
}

/** Verbs with a meaning of their own, which an API may still spell as a plain action. Its likeliest comes first. */
const SPECIFIC = {
  read: 'search, find, look for, download, count, compare, preview, query, filter, locate, figure out',
  'read other': 'check, export, estimate, calculate, review, track, monitor, stream',
  create: 'register, file, draft, raise, prepare, book, place, onboard, compose, build',
  'create other': `open, submit, upload, start, begin, send, issue, invite, comment, reply, subscribe, trigger, launch, buy,
    purchase, order, import, install, deploy, request, ask, report, log, record, schedule, enroll, sign up, kick off,
    take, leave, copy, duplicate, clone, back up, pay, charge, notify, run, join, follow`,
  'create update other':
    'put, write, save, store, attach, grant, share, assign, apply, publish, link, connect, allow, tag',
  'update create other': 'give, configure, enable, activate, turn on, switch on, choose, mark, label',
  'update other': `rename, reopen, move, resolve, upgrade, downgrade, increase, decrease, raise, lower, reduce, extend,
    reschedule, postpone, resize, scale, promote, demote, toggle, reset, switch, reorder, reassign, bump`,
  'update delete other': 'close, dismiss, archive, disable, deactivate, turn off, switch off',
  'delete other': `revoke, withdraw, terminate, kill, detach, disconnect, leave, trash, prune, flush, empty, lift, retire,
    decommission, deregister, expel`,
  'delete other update': 'cancel, call off, stop, end, abort, void',
}

/** The verbs in which APIs themselves state an action. */
export const CRUD_VERBS: ReadonlySet<string> = new Set(
  'get list read return retrieve fetch create add post update edit set put patch delete remove'.split(' '),
)

interface Verb {
  actions: Action[]
  isPlain: boolean
}

export const VERBS = new Map<string, Verb>()
for (const table of [PLAIN, SPECIFIC]) {
  for (const [actions, verbs] of Object.entries(table)) {
    for (const verb of verbs.split(/,\s+/)) {
      const known = VERBS.get(verb) ?? { actions: [], isPlain: table === PLAIN }
      VERBS.set(verb, { ...known, actions: [...known.actions, ...(actions.split(' ') as Action[])] })
    }
  }
}

/** What the first of these verbs does that leaves no doubt of it. */
function statedActions(words: string[]): Action[] | undefined {
  const verb = words.find(
    (word) => word !== 'post' && (VERBS.get(word)?.isPlain || word === 'search' || word === 'find'),
  )
  return VERBS.get(verb ?? '')?.actions
}

/** What a tool does. Many APIs POST everything and some GET everything, so its own verbs have a say. */
export function actionsOf(method: string, path: string, title: string[], name: string[]): Action[] {
  if (method === 'DELETE') return ['delete']
  if (method === 'PATCH') return ['update']
  const first = singular(title[0] ?? '')
  const nameWords = name[0] === method.toLowerCase() ? name.slice(1) : name
  const byTitle = first === method.toLowerCase() ? undefined : statedActions([first])
  const byName = statedActions(nameWords)
  if (method !== 'POST' && method !== 'PUT') {
    // Against the method, the title and the name must agree.
    return byTitle && byName && !byName.includes('read') ? byTitle : ['read']
  }
  // As in "Create or update".
  const alternative = statedActions(title.filter((_, index) => title[index - 1] === 'or').map(singular)) ?? []
  const stated = byTitle ?? byName
  if (stated) return [...stated, ...alternative]
  if (method === 'PUT') return ['update', 'create', 'other']
  return path.endsWith('}') ? ['update', 'other'] : ['create', 'other']
}
