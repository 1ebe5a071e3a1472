import { percentEncode } from '../../../base/http.ts'
import { isObject, printJson } from '../../../json/value.ts'
import type { Serialization, Style } from '../document/operation.ts'

export type Encode = (text: string) => string

/** A name and its value, both encoded. */
export type Pair = readonly [name: string, value: string]

const DELIMITERS: Partial<Record<Style, string>> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' }

/** What stands between the items of a list that is not exploded. */
export function delimiterOf({ style }: Serialization): string {
  return DELIMITERS[style] ?? ','
}

export const verbatim: Encode = (text) => text

/** Lets these reserved characters, and existing percent triples, pass; the others would end the value. */
export function encodeExcept(reserved: string): Encode {
  const kept = Array.from(reserved, (char) => [percentEncode(char), char] as const)
  return (text) => {
    const encoded = percentEncode(text)
    if (encoded === text) return text
    const restored = kept.reduce((all, [triple, char]) => all.replaceAll(triple, char), encoded)
    return restored.replace(/%25(?=[0-9A-Fa-f]{2})/g, '%')
  }
}

/** Styles define nothing for a value nested deeper than they go, so that is written as JSON. */
export function scalarText(value: unknown): string {
  if (typeof value === 'string') return value
  if (value === null) return ''
  if (typeof value !== 'number') return printJson(value)
  return Math.abs(value) >= 1e21 ? BigInt(value).toString() : String(value)
}

/** Null items and members are undefined in RFC 6570's sense, and left out. */
function itemsOf(list: unknown[]): unknown[] {
  return list.filter((item) => item !== null)
}

function membersOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, member]) => member !== null)
}

function isCollection(value: unknown): value is object {
  return Array.isArray(value) || isObject(value)
}

function itemText(item: unknown, { inner }: Serialization, encode: Encode): string {
  return inner && Array.isArray(item) ? joined(item, inner, encode) : encode(scalarText(item))
}

/** The items of an array, or an object's keys and values in turn, between the style's delimiters. */
function joined(value: unknown, how: Serialization, encode: Encode): string {
  if (!isCollection(value)) return encode(scalarText(value))
  const items = Array.isArray(value) ? itemsOf(value) : membersOf(value).flat()
  const delimiter = DELIMITERS[how.style]
  return items.map((item) => itemText(item, how, encode)).join(delimiter ? encode(delimiter) : ',')
}

/** `name` is encoded already. */
function addBracketed(pairs: Pair[], name: string, value: unknown, encode: Encode, encodeName: Encode): Pair[] {
  if (!isCollection(value)) pairs.push([name, encode(scalarText(value))])
  else {
    const [open, close] = [encodeName('['), encodeName(']')]
    for (const [key, member] of membersOf(value)) {
      addBracketed(pairs, name + open + encodeName(key) + close, member, encode, encodeName)
    }
  }
  return pairs
}

/** A value as the pairs of a query, a form, a cookie or a matrix. An empty array or object gives none. */
export function toPairs(name: string, value: unknown, how: Serialization, encode: Encode, encodeName: Encode): Pair[] {
  if (how.style === 'deepObject') return addBracketed([], encodeName(name), value, encode, encodeName)
  const isEmpty = isCollection(value) && Object.values(value).every((member) => member === null)
  if (!how.explode && !isEmpty) return [[encodeName(name), joined(value, how, encode)]]
  // A list inside an exploded object repeats its key, as it would if it were a parameter of its own.
  const repeated = ([key, member]: [string, unknown]): Pair[] => {
    const encoded = encodeName(key)
    return (Array.isArray(member) ? itemsOf(member) : [member]).map((item) => [encoded, itemText(item, how, encode)])
  }
  return isObject(value) ? membersOf(value).flatMap(repeated) : repeated([name, value])
}

export function joinPairs(pairs: readonly Pair[], separator: string): string {
  return pairs.map(([name, value]) => `${name}=${value}`).join(separator)
}

/** A value as the text of a path variable or a header. */
export function toText(name: string, value: unknown, how: Serialization, encode: Encode): string {
  if (how.style === 'matrix') {
    const pairs = toPairs(name, value, how, encode, percentEncode)
    return pairs.map(([key, text]) => (text === '' ? `;${key}` : `;${key}=${text}`)).join('')
  }
  const isLabel = how.style === 'label'
  if (!isCollection(value) || !how.explode) return (isLabel ? '.' : '') + joined(value, how, encode)
  const members = membersOf(value).map(
    ([key, member]) => (Array.isArray(value) ? '' : `${encode(key)}=`) + encode(scalarText(member)),
  )
  return isLabel ? `.${members.join('.')}` : members.join(',')
}
