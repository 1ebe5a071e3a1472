import { isObject, type JsonObject } from '../value.ts'
import { type Advice, type Cut, describeCuts, describeIndivisible, itemPath, memberPath, ROOT } from './note.ts'
import { leadingText, type Measure, measurer } from './size.ts'

/** The length of `""`, `[]` and `{}`. */
const EMPTY = 2
/** Much longer paths would not fit in the note, so it points to the first value past this length as a whole. */
const MAX_PATH_LENGTH = 150
/** As many cuts side by side as the note can name. */
const MAX_SHARERS = 3
/** What lies deeper is kept or left out whole, to spare the stack. */
const MAX_DEPTH = 256

interface Place {
  path: string
  room: number
  depth: number
  maxSharers: number
}

interface Job {
  sizeOf: Measure
  cuts: Cut[]
}

/** Cuts data down to at most `maxCharacters` of JSON, and says what is missing and how to select it. */
export function shorten(
  data: unknown,
  maxCharacters: number,
  advice: Advice = 'select',
): { data: unknown; omitted: string } {
  const job: Job = { sizeOf: measurer(), cuts: [] }
  const place = { path: ROOT, room: maxCharacters, depth: 0, maxSharers: MAX_SHARERS }
  if (job.sizeOf(data) <= maxCharacters) return { data, omitted: 'Nothing was left out.' }
  if (!canCut(data, place)) return { data: null, omitted: describeIndivisible(advice) }
  return { data: cut(data, place, job), omitted: describeCuts(job.cuts, advice) }
}

function within({ depth, maxSharers }: Place, path: string, room: number): Place {
  return { path, room, depth: depth + 1, maxSharers }
}

function canCut(value: unknown, { room, depth }: Place): boolean {
  const isDivisible = typeof value === 'string' || Array.isArray(value) || isObject(value)
  return isDivisible && room >= EMPTY && depth <= MAX_DEPTH
}

function cut(value: unknown, place: Place, job: Job): unknown {
  if (job.sizeOf(value) <= place.room) return value
  if (place.path.length > MAX_PATH_LENGTH) {
    job.cuts.push({ path: place.path })
    return cut(value, { ...place, path: ROOT }, { ...job, cuts: [] })
  }
  if (Array.isArray(value)) return leadingItems(value, place, job)
  if (isObject(value)) return cutLargestMembers(value, place, job) ?? leadingMembers(value, place, job)
  const text = leadingText(value as string, place.room)
  job.cuts.push({ path: place.path, whole: value as string, kept: [...text].length })
  return text
}

/** Whole items, unless not even the first fits. */
function leadingItems(items: unknown[], place: Place, job: Job): unknown[] {
  const { count } = countFitting(items, job.sizeOf, place.room)
  const first = within(place, itemPath(place.path, 0), place.room - EMPTY)
  const cutsFirst = count === 0 && canCut(items[0], first)
  const kept = cutsFirst ? 1 : count
  if (kept < items.length) job.cuts.push({ path: place.path, whole: items, kept })
  return cutsFirst ? [cut(items[0], first, job)] : items.slice(0, count)
}

/** Keeps every key where a few members are to errorAt, so that a count or a cursor beside a long list survives. */
function cutLargestMembers(object: JsonObject, place: Place, job: Job): JsonObject | undefined {
  const keys = Object.keys(object)
  if (keys.length > place.room) return undefined
  const members = keys.map((key, index) => ({ key, index, size: job.sizeOf(object[key]) }))
  const sharers: typeof members = []
  let room = place.room - job.sizeOf(object)
  for (const member of members.sort((a, b) => b.size - a.size).slice(0, place.maxSharers)) {
    sharers.unshift(member)
    room += member.size
    if (room >= place.room / 4) break
  }
  if (room < place.room / 4) return undefined
  const maxSharers = sharers.length > 1 ? 1 : place.maxSharers
  const share = Math.floor(room / sharers.length)
  const parts = sharers.map(({ key, index }) => ({
    key,
    ...within(place, memberPath(place.path, key, index), share),
    maxSharers,
  }))
  if (!parts.every((part) => canCut(object[part.key], part))) return undefined
  return { ...object, ...Object.fromEntries(parts.map((part) => [part.key, cut(object[part.key], part, job)])) }
}

/** Whole members, and the start of the next if they leave most of the room unused. */
function leadingMembers(object: JsonObject, place: Place, job: Job): JsonObject {
  const keys = Object.keys(object)
  const { count, left } = countFitting(keys, (key) => job.sizeOf(key) + 1 + job.sizeOf(object[key]), place.room)
  const entries = keys.slice(0, count).map((key) => [key, object[key]])
  const key = keys[count] as string
  const next = within(place, memberPath(place.path, key, count), left - job.sizeOf(key) - 1)
  const cutsNext = left > place.room / 2 && canCut(object[key], next)
  const kept = cutsNext ? count + 1 : count
  if (kept < keys.length) job.cuts.push({ path: place.path, whole: object, kept })
  if (cutsNext) entries.push([key, cut(object[key], next, job)])
  return Object.fromEntries(entries)
}

/** How many leading parts fit between brackets with commas, and the room left for one more. */
function countFitting<T>(parts: T[], sizeOf: (part: T) => number, room: number): { count: number; left: number } {
  let left = room - EMPTY
  let count = 0
  for (const part of parts) {
    const size = sizeOf(part)
    if (size > left) break
    left -= size + 1
    count += 1
  }
  return { count, left }
}
