/**
 * General English, and the vocabulary of software and business at large. No word may be here for one API's sake.
 * The words of a line stand for one another. With a `>`, a query's word on the left finds those on the right alone.
 */
export const THESAURUS = `
  my, me, mine, myself, i > my, me, self, authenticated, current user, whoami
  logged in, signed in, am i > me, self, authenticated, current user, whoami
  who, someone, somebody, anyone, everyone, everybody > user, member, people
  user, person, people, member, account, profile
  people, person, user, member > participant, attendee, contact, collaborator
  colleague, coworker, teammate > user, member, employee
  participant, attendee, guest
  member, membership, belong, join
  part of > member, membership
  owner, own, belong
  customer, client, buyer, shopper
  vendor, supplier, seller, merchant, provider
  employee, staff, worker, personnel, hire
  candidate, applicant
  student, pupil, learner
  teacher, instructor
  organization, company, business, tenant, workspace
  team, group
  author, creator

  issue, ticket, bug, case, incident, problem
  task, job, todo
  error, failure, fault, exception, crash
  comment, reply, note, remark, feedback
  reply, answer, respond, response
  conversation, thread, discussion, chat, channel
  channel, room
  message, post, chat
  post, article, entry, story
  email, mail
  email, mail, sms, text > message
  inbox, mailbox
  text, sms
  phone, telephone, mobile
  call, dial
  notification, notify, alert
  notify, notified > subscribe, watch, webhook, hook
  alert, warning, alarm
  review, rating, rate, feedback
  survey, questionnaire, poll, form
  label, tag
  category, type, kind, class
  topic, subject
  title, name
  rename > name, title
  alias, nickname
  description, summary
  summary, overview
  file, content, document
  attachment, attach, upload, asset, file
  folder, directory
  image, picture, photo
  picture, photo, image, icon, screenshot > avatar, logo, icon, thumbnail, media, attachment
  thumbnail, preview
  video, movie, film, clip
  song, track, music, audio
  play, playback
  archive, zip
  template, blueprint, preset
  item, entry, element, record
  row, record
  column, field
  part, chunk, segment, piece
  property, attribute, field, metadata
  setting, configuration, preference, option, configure
  language, locale
  country, nation
  city, town
  region, location, zone, area
  location, place, address, site
  store, shop, location
  site, website
  url, link, uri, endpoint
  domain, hostname
  position, order, rank

  permission, access, right, privilege, allow, role, grant
  permission, access, allow, share > acl, access control, policy, member, collaborator
  secret, credential, password
  token, key
  mfa, 2fa, two factor, multi factor, otp, totp
  sso, single sign on
  oidc, openid connect
  ssl, tls, certificate
  allowlist, whitelist, allow
  blocklist, blacklist, denylist, block
  webhook, hook, callback
  plugin, extension, addon, add on, integration
  application, program, software
  log, output
  history, activity, event, timeline, changelog, audit
  happen > event, activity, history, log
  statistic, metric, analytics, insight, usage
  how much > usage, amount, total, balance, price, statistic
  use, consume, consumption > usage
  count, how many, number, total
  status, state, progress, health
  ready, finished, done, healthy, alive, mark > status, state, health
  result, outcome
  version, revision
  server, instance, machine, host, virtual machine, node
  kubernetes, k8s
  postgres, postgresql
  volume, disk, storage, drive
  backup, snapshot, back up
  pipeline, workflow, build, ci
  job, run, build
  run, execution
  limit, quota, cap, maximum
  restriction, restrict, limit
  rule, policy
  size, capacity
  big, large > size

  payment, charge, pay, paid
  payment, transfer > transaction
  refund, reimburse, money back
  dispute, chargeback
  invoice, bill
  price, cost, pricing, rate, fee
  quote, estimate
  discount, coupon, voucher, promotion
  order, purchase, buy, bought
  cart, basket
  product, item, goods, merchandise
  stock, inventory
  shipment, shipping, delivery, parcel, package
  plan, tier, subscription
  money, fund, balance
  salary, wage, pay, earn, compensation, payroll
  expense, spend, spent, spending
  revenue, income, earning, sale
  contract, agreement
  deal, opportunity
  lead, prospect
  vacation, holiday, time off, absence, leave
  meeting, appointment, booking, reservation, event
  book, reserve
  calendar, agenda, schedule
  agenda > event
  available, availability, free
  vehicle, car
  trip, journey, route

  latest, newest, last, recent, lately
  next, upcoming, future
  previous, earlier, past, prior
  pending, waiting, outstanding
  active, running, ongoing, live
  popular, top, trending
  similar, related
  near, nearby, closest
  child, children, sub, nested
  bulk, batch, multiple, at once, several
  many > bulk, batch, multiple
  daily, day
  weekly, week
  monthly, month
  yearly, year, annual
  recurring, repeating, periodic
  temporary, ephemeral, short lived
  permanent, for good, forever
  deleted, removed, trashed
  trash, recycle bin

  invitation, invite
  reaction, react, like, emoji, thumbs up
  vote, upvote
  favorite, star, bookmark, like, saved
  suggest, suggestion, recommend, recommendation
  autocomplete, typeahead, suggest
  subscribe, subscription, watch, follow
  unsubscribe, unwatch, unfollow, mute, stop following, stop watching, opt out
  search, find, query, look for, lookup, locate, filter
  matching, containing, mentioning > search, query
  compare, diff, difference, comparison
  copy, duplicate, clone
  move, transfer, migrate, hand over, relocate
  reorder, move, rank, sort, rearrange
  merge, combine
  split, divide
  download, export
  upload, import, load
  send, sent, post, deliver, submit, publish, dispatch
  send > email, notify, message
  resend, redeliver, retry
  rerun, retry, re run, run again, try again, restart
  restart, reboot
  start, begin, launch, initiate, boot, power on, turn on
  trigger, dispatch, run, execute, invoke, kick off, start
  stop, cancel, abort, halt, terminate, end, kill
  shut down, shutdown, power off, turn off, stop
  hang up > end, terminate
  cancel, withdraw, revoke, void, call off
  revoke, invalidate, expire
  pause, suspend, freeze, hold
  resume, unpause, unsuspend, reactivate, continue
  enable, activate, turn on, switch on
  disable, deactivate, turn off, switch off
  restore, undelete, recover, bring back, unarchive, untrash
  reverse, revert, undo, roll back, rollback, go back, restore
  reset, clear
  clean up, cleanup, prune, purge, flush, clear, empty
  approve, accept, confirm, approval, sign off
  reject, decline, deny, dismiss, refuse, turn down
  acknowledge, ack
  close, resolve, complete, finish, finalize, done, end, tick off
  validate, verify, valid, check, confirm
  test, ping, try, check
  link, attach, connect, associate, bind, hook up
  unlink, detach, disconnect, disassociate, unbind
  assign, assignee, assignment, allocate
  block, ban
  unblock, unban
  hide, hidden, conceal
  protect, protection, lock, secure
  publish, release, go live
  deploy, deployment, roll out, rollout
  render, convert, transform
  parse, extract, recognize
  analyze, analysis, scan
  detect, identify, recognize
  calculate, compute, estimate
  predict, forecast
  resize, scale, bigger, larger, smaller, grow, shrink, enlarge, expand
  extend, prolong, renew
  postpone, delay, reschedule, snooze
  refresh, renew, rotate, regenerate
  refresh, reload, synchronize
  sign, signature
  save, store, keep
  choose, select, pick
  login, log in, log on, sign in, signin, authenticate
  logout, log out, log off, sign out, signout
  register, registration, sign up, signup, enroll
`
