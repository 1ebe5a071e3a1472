import { countCodePoints } from '../select/value.ts'
import { isObject, type JsonObject } from '../value.ts'

/** A value of which only the leading characters, items or keys were kept, or one that is cut somewhere within. */
export type Cut =
  | { path: string; whole: string | unknown[] | JsonObject; kept: number }
  | { path: string; whole?: undefined; kept?: undefined }

/** How an agent gets the rest: by a `select`, by adding to the one that it gave, from a kept result, or not at all. */
export type Advice = 'select' | 'extend' | { keptAs: string } | 'none'

export const ROOT = '@'
const MAX_NOTE_LENGTH = 600
const MAX_NAMED_CUTS = 4
const MAX_KEY_LENGTH = 64
const EXAMPLE_FIELDS = 3

export function itemPath(path: string, index: number | string): string {
  return `${path === ROOT ? '' : path}[${index}]`
}

export function memberPath(path: string, key: string, index: number): string {
  const name = identifier(key)
  if (name.length > MAX_KEY_LENGTH) return `values(${path})[${index}]`
  return path === ROOT ? name : `${path}.${name}`
}

/** Backticks are escaped too, since the note sets expressions in them. */
function identifier(key: string): string {
  return /^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key).replaceAll('`', '\\u0060')
}

export function readKept(id: string): string {
  return `call read_result with id "${id}" and select`
}

function wording(advice: Advice): { verb: string; quote: (select: string) => string } {
  if (advice === 'extend') return { verb: 'add to your select', quote: (select) => `\`| ${select}\`` }
  const verb = typeof advice === 'object' ? readKept(advice.keptAs) : 'call again with select'
  return { verb, quote: (select) => `\`${select}\`` }
}

export function describeIndivisible(advice: Advice): string {
  if (advice === 'none') return 'The value was left out.'
  const { verb, quote } = wording(advice)
  return `The value was left out. To read it, ${verb} ${quote('to_string(@)')}.`
}

/** Names as many cuts as fit, each with the `select` for its remainder, and counts the others. */
export function describeCuts(cuts: Cut[], advice: Advice): string {
  const { verb, quote } = wording(advice)
  const describe = (named: Cut[]): string => {
    const others = cuts.length - named.length
    const more = others === 0 ? '' : `; ${others} more ${others === 1 ? 'value is' : 'values are'} cut too`
    const rests = named.map((cut) => quote(selectRest(cut))).join(', then ')
    const shown = `Shown: ${named.map(describeKept).join(', and ')}${more}.`
    return advice === 'none' ? shown : `${shown} For the rest, ${verb} ${rests}.`
  }
  let count = Math.min(cuts.length, MAX_NAMED_CUTS)
  while (count > 1 && describe(cuts.slice(0, count)).length > MAX_NOTE_LENGTH) count -= 1
  const note = describe(cuts.slice(0, count))
  const fewer = advice !== 'none' && cuts.map(selectFewerFields).find(Boolean)
  const advised = fewer ? `${note} To fit more, pick fields, as in ${quote(fewer)}.` : note
  return advised.length <= MAX_NOTE_LENGTH ? advised : note
}

function describeKept({ path, whole, kept }: Cut): string {
  if (whole === undefined) return `part of ${path}`
  const place = path === ROOT ? '' : ` in ${path}`
  if (typeof whole === 'string') return `the first ${kept} of ${countCodePoints(whole)} characters${place}`
  if (Array.isArray(whole)) return `the first ${kept} of ${whole.length} items${place}`
  return `the first ${kept} of ${Object.keys(whole).length} keys${place}`
}

function selectRest({ path, whole, kept }: Cut): string {
  if (whole === undefined) return path
  if (isObject(whole)) return `from_items(items(${path})[${kept}:])`
  // A slice drops null items, unless each is wrapped on its way through.
  if (Array.isArray(whole) && whole.includes(null, kept)) return `map(&[0], zip(${path})[${kept}:])`
  return itemPath(path, `${kept}:`)
}

function selectFewerFields({ path, whole }: Cut): string | undefined {
  const sample = Array.isArray(whole) ? whole[0] : undefined
  if (!isObject(sample)) return undefined
  const keys = Object.keys(sample)
  const plain = keys.filter((key) => !isObject(sample[key]) && !Array.isArray(sample[key]))
  const fields = plain.slice(0, Math.min(EXAMPLE_FIELDS, keys.length - 1)).map(identifier)
  if (fields.length === 0) return undefined
  return `${itemPath(path, '*')}.{${fields.map((field) => `${field}: ${field}`).join(', ')}}`
}
