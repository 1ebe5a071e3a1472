import type { Budget } from './budget.ts'
import { codePointRange, countCodePoints, isText } from './value.ts'

interface Bounds {
  start: number | null
  stop: number | null
  step: number | null
}

/** Slices an array by item or a string by code point, as Python does. */
export function slice(value: unknown, bounds: Bounds, budget: Budget): unknown {
  if (Array.isArray(value)) return pick(value, bounds, budget)
  if (!isText(value)) return null
  budget.spend(value.length / 2)
  if ((bounds.step ?? 1) !== 1) return pick([...value], bounds, budget).join('')
  const { first, end } = resolve(bounds, countCodePoints(value))
  return codePointRange(value, first, end)
}

function resolve({ start, stop, step }: Bounds, length: number): { first: number; end: number; stride: number } {
  const stride = step ?? 1
  const [low, high] = stride > 0 ? [0, length] : [-1, length - 1]
  const clamp = (index: number): number => Math.min(Math.max(index < 0 ? index + length : index, low), high)
  const first = start === null ? (stride > 0 ? low : high) : clamp(start)
  const end = stop === null ? (stride > 0 ? high : low) : clamp(stop)
  return { first, end, stride }
}

function pick(items: unknown[], bounds: Bounds, budget: Budget): unknown[] {
  const { first, end, stride } = resolve(bounds, items.length)
  const picked: unknown[] = []
  for (let index = first; stride > 0 ? index < end : index > end; index += stride) picked.push(items[index])
  budget.spend(picked.length)
  return picked
}
