// Takes JSON apart by its keys, without parsing or printing the values.
import { scanJson } from './scan.ts'
import { parseJson } from './value.ts'
import { bytesToWire, type Wire, wireToBytes } from './wire.ts'

export interface Member {
  key: string
  value: Wire
  /** The key and the value, as they stand in their object. */
  whole: Wire
  /** Those of its value, if that is an object and this is a member of the root. */
  members: readonly Member[]
}

const NONE: readonly Member[] = []

/** The members of an object in UTF-8, two levels deep. Gives nothing for any other text. */
export function readMembers(json: Buffer, maxDepth: number): Member[] | undefined {
  const scan = scanJson(json, maxDepth, undefined, 2)
  if (scan.fault) return undefined
  const { outline } = scan
  const text = bytesToWire(scan.compact)
  if (text[0] !== '{') return undefined
  const outer: Member[] = []
  let inner: Member[] = []
  for (let index = 0; index < outline.length; index += 4) {
    const start = outline[index + 1] as number
    const valueStart = outline[index + 2] as number
    const end = outline[index + 3]
    const written = text.slice(start + 1, valueStart - 2)
    const key = /[\\\x80-\xff]/.test(written) ? (parseWire(`"${written}"` as Wire) as string) : written
    const member = {
      key,
      value: text.slice(valueStart, end) as Wire,
      whole: text.slice(start, end) as Wire,
      members: NONE,
    }
    if (outline[index] === 2) inner.push(member)
    else {
      outer.push(member)
      if (inner.length > 0) [member.members, inner] = [inner, []]
    }
  }
  return outer
}

/** Of keys that repeat the last counts, as it does for `JSON.parse`. */
export function memberOf(members: readonly Member[], key: string): Member | undefined {
  return members.findLast((member) => member.key === key)
}

/** Long numbers stay exact. */
export function parseWire(json: Wire): unknown {
  return parseJson(wireToBytes(json), Infinity)
}
