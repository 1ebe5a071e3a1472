// Takes JSON apart by its keys, without parsing or printing the values.
import { scanJson } from './scan.ts'
import { parseJson } from './value.ts'
import { bytesToWire, type Wire, wire, wireToBytes } from './wire.ts'

export interface Member {
  key: string
  value: Wire
  /** The key and the value, as they stand in their object. */
  whole: Wire
  /** Those of its value, if that is an object and this is a member of the root. */
  members: readonly Member[] | undefined
}

/** A longer text is cut up before it becomes strings, since one long string costs more to allocate than its parts. */
const LONGEST_WHOLE = 16 * 1024
/** No message has nearly so many, and each costs time. */
const MOST_MEMBERS = 10_000
const OPEN_OBJECT = 0x7b

/** The members of an object in UTF-8, two levels deep. Returns nothing for any other text. */
export function readMembers(json: Buffer, maxDepth: number): Member[] | undefined {
  const scan = scanJson(json, maxDepth, undefined, 2)
  if (scan.fault || scan.compact[0] !== OPEN_OBJECT || scan.outline.length > 4 * MOST_MEMBERS) return undefined
  const { compact, outline } = scan
  const text = compact.length <= LONGEST_WHOLE ? bytesToWire(compact) : undefined
  const slice = (start: number, end: number): Wire =>
    (text?.slice(start, end) ?? compact.toString('latin1', start, end)) as Wire
  const outer: Member[] = []
  let inner: Member[] = []
  for (let index = 0; index < outline.length; index += 4) {
    const start = outline[index + 1] as number
    const valueStart = outline[index + 2] as number
    const isOuter = outline[index] === 1
    const members = isOuter && compact[valueStart] === OPEN_OBJECT ? inner : undefined
    const written = slice(start + 1, valueStart - 2)
    const key = /[\\\x80-\xff]/.test(written) ? (parseWire(wire`"${written}"`) as string) : written
    const value = members && !text ? objectOfMembers(members) : slice(valueStart, outline[index + 3] as number)
    const member = { key, value, whole: `"${written}":${value}` as Wire, members }
    if (isOuter) outer.push(member)
    else inner.push(member)
    if (members) inner = []
  }
  return outer
}

/** The parts are not copied until the text is read. */
export function objectOfMembers(members: readonly Member[]): Wire {
  return `{${members.reduce((text, { whole }) => (text ? `${text},${whole}` : whole), '')}}` as Wire
}

/** Of keys that repeat the last counts, as it does for `JSON.parse`. */
export function memberOf(members: readonly Member[], key: string): Member | undefined {
  return members.findLast((member) => member.key === key)
}

/** Long numbers stay exact. */
export function parseWire(json: Wire): unknown {
  return parseJson(wireToBytes(json), Infinity)
}
