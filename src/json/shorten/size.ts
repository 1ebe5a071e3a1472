import { isObject } from '../value.ts'

/** The length of a value's `printJson`. */
export type Measure = (value: unknown) => number

const WORTH_REMEMBERING = 256

/** Remembers the sizes of large containers, so that measuring at each level on the way down stays linear. */
export function measurer(): Measure {
  const sizes = new Map<unknown, number>()
  return function sizeOf(value: unknown): number {
    if (typeof value === 'string') return JSON.stringify(value).length
    if (!Array.isArray(value) && !isObject(value)) return String(value).length
    const known = sizes.get(value)
    if (known !== undefined) return known
    let size = 1
    if (Array.isArray(value)) for (const item of value) size += sizeOf(item) + 1
    else for (const key of Object.keys(value)) size += sizeOf(key) + sizeOf(value[key]) + 2
    if (size >= WORTH_REMEMBERING) sizes.set(value, size)
    return Math.max(size, 2)
  }
}

/** The longest run of whole code points whose JSON fits. */
export function leadingText(text: string, room: number): string {
  let left = room - 2
  let end = 0
  for (const point of text) {
    left -= JSON.stringify(point).length - 2
    if (left < 0) break
    end += point.length
  }
  return text.slice(0, end)
}
