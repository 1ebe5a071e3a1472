import { remember } from '../../base/lazy.ts'
import { isContent, termOf, termsOf, wordsOf } from './words.ts'

/** Each line holds words and phrases that stand for one another in software at large, never in one API alone. */
const GROUPS = `
  my, me, mine, myself, i, authenticated, authenticated user, current user, logged in, whoami
  user, person, people, member, account, profile
  member, membership, belong, join
  owner, own, belong
  customer, client, buyer
  employee, staff, worker
  organization, company, tenant, workspace
  team, group
  issue, ticket, bug, bug report
  task, job, todo
  comment, reply, note, remark, discussion, conversation
  reply, answer, respond, response
  message, post, chat
  email, mail
  notification, notify, alert
  alert, warning, finding, alarm
  label, tag
  category, type, kind
  file, content, document
  attachment, attach, upload, asset
  folder, directory
  image, picture, photo, avatar, screenshot
  archive, zip, tarball
  setting, configuration, preference, option, configure
  property, attribute, field, metadata
  permission, access, right, privilege, allow, role
  secret, credential, password
  token, key
  webhook, hook, callback
  log, output
  history, activity, event, timeline, changelog, audit
  statistic, metric, analytics, insight, usage
  count, how many, number, total
  status, state, progress, health, mark
  version, revision
  branch, reference
  latest, newest, last, recent, most recent
  next, upcoming, future
  pending, waiting, outstanding
  child, sub, nested
  bulk, batch, multiple, at once, several
  server, instance, machine, host, virtual machine
  volume, disk, storage
  backup, snapshot
  region, location, zone
  pipeline, workflow, build, ci
  run, execution
  payment, charge, pay
  invoice, bill
  price, cost, pricing
  discount, coupon, voucher
  order, purchase
  money, fund
  meeting, appointment, booking, reservation
  limit, quota, cap
  restriction, restrict, limit
  rule, policy
  widget, gadget
  invitation, invite
  reaction, react, like, emoji
  vote, upvote
  favorite, star, bookmark
  subscribe, subscription, watch, follow
  unsubscribe, unwatch, unfollow, mute, stop following, stop watching
  search, find, query, look for, matching, containing, mentioning
  compare, diff, difference
  copy, duplicate, clone
  move, transfer, transition, hand over
  reorder, move, rank
  merge, combine
  download, export
  upload, import
  send, deliver, email, notify
  resend, redeliver, retry
  rerun, retry, re run, run again, restart
  restart, reboot
  start, begin, launch, boot, power on
  trigger, dispatch, run, execute, invoke, kick off
  stop, cancel, abort, halt, terminate, shut down, shutdown, power off, kill
  cancel, withdraw, revoke, void
  pause, suspend
  resume, unpause, unsuspend, reactivate
  enable, activate, turn on, switch on
  disable, deactivate, turn off, switch off
  restore, undelete, recover, bring back, unarchive
  reverse, revert, undo, roll back, rollback
  approve, accept, confirm
  reject, decline, deny, dismiss
  close, resolve, complete, finish, done
  validate, verify, valid, check, parse
  link, attach, connect, associate
  unlink, detach, disconnect, disassociate
  assign, assignee, assignment
  block, ban
  protect, protection, lock
  publish, release
  render, convert
  calculate, compute, estimate
  resize, scale
  refresh, renew, rotate, regenerate
  login, log in, sign in, authenticate
  logout, log out, sign out
  register, sign up, enroll
  test, ping
`

const BY_PHRASE = new Map<string, string[][]>()
for (const line of GROUPS.trim().split('\n')) {
  const phrases = line.split(',').map(wordsOf)
  for (const phrase of phrases) {
    // "Turn on" and "turn off" would both shrink to "turn", so a phrase with a particle is only ever looked up.
    const others = phrases.filter((other) => other !== phrase && other.every(isContent))
    remember(BY_PHRASE, keyOf(phrase), () => []).push(...others.map(termsOf))
  }
}

function keyOf(words: string[]): string {
  return words.map(termOf).join(' ')
}

/** The terms of each phrase that may stand for this one. */
export function synonymsOf(words: string[]): string[][] | undefined {
  return BY_PHRASE.get(keyOf(words))
}
