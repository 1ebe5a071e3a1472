import type * as Yaml from 'js-yaml'
import { lazyModule } from './lazy.ts'

const yaml = lazyModule<typeof Yaml>('js-yaml')

export const MAX_YAML_DEPTH = 500
export const NO_BREAK_SPACE =
  'This line has a no-break space (U+00A0). Replace such non-breaking spaces with plain ones.'

/** YAML takes a no-break space for a letter, so one at the edge of a word or after a key changes what is read. */
const STRAY_SPACE = /^\u00a0|\u00a0$|(?<=^[^\s:]+\u00a0?:)\u00a0/

/** A YAML value as it is written. */
export interface Outline {
  offset: number
  /** Of a scalar, or `*name` for an alias. */
  text?: string
  children?: Map<string, Entry>
  noBreakSpaceAt?: number
}

/** A key with its value, or an item of a list. */
export interface Entry {
  offset: number
  value: Outline
  /** The entry before it that has the same key. */
  earlier?: Entry
  /** The offset of a no-break space that was probably meant as a plain one. */
  noBreakSpaceAt?: number
}

function outlineScalar(text: string, event: Yaml.ScalarEvent): Outline {
  const { getScalarValue, SCALAR_STYLE } = yaml()
  const { valueStart: offset, valueEnd, style } = event
  const space = style === SCALAR_STYLE.PLAIN ? text.slice(offset, valueEnd).search(STRAY_SPACE) : -1
  return { offset, text: getScalarValue(text, event), noBreakSpaceAt: space < 0 ? undefined : offset + space }
}

export function outlineOf(text: string): Outline {
  const { parseEvents, EVENT_ID } = yaml()
  const events = parseEvents(text, { maxDepth: MAX_YAML_DEPTH })
  let next = 1
  function read(): Outline {
    const event = events[next++]
    if (event?.type === EVENT_ID.SCALAR) return outlineScalar(text, event)
    if (event?.type === EVENT_ID.ALIAS) {
      return { offset: event.anchorStart, text: `*${text.slice(event.anchorStart, event.anchorEnd)}` }
    }
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return { offset: 0 }
    const children = new Map<string, Entry>()
    while (events[next]?.type !== EVENT_ID.POP) {
      const first = read()
      const [key, value] = event.type === EVENT_ID.MAPPING ? [first.text ?? '', read()] : [`${children.size}`, first]
      // A mapping may have several merge keys.
      const earlier = key === '<<' ? undefined : children.get(key)
      const noBreakSpaceAt = first.noBreakSpaceAt ?? value.noBreakSpaceAt
      children.set(key, { offset: first.offset, value, earlier, noBreakSpaceAt })
    }
    next += 1
    return { offset: event.start, children }
  }
  return read()
}

/** Visits every entry, also those that a repeated key replaces. */
export function walk(node: Outline, visit: (entry: Entry, path: string[]) => void, above: string[] = []): void {
  for (const [key, last] of node.children ?? []) {
    const path = [...above, key]
    for (let entry: Entry | undefined = last; entry; entry = entry.earlier) {
      visit(entry, path)
      walk(entry.value, visit, path)
    }
  }
}

/** Gives the line of any offset in a text. */
export function lineCounter(text: string): (offset: number) => number {
  const lineEnds = Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index)
  return (offset) => {
    let [low, high] = [0, lineEnds.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if ((lineEnds[middle] as number) < offset) low = middle + 1
      else high = middle
    }
    return low + 1
  }
}
