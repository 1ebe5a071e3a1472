import type { Budget } from './select-budget.ts'
import { codePointsOf, isText } from './select-value.ts'

interface Bounds {
  start: number | null
  stop: number | null
  step: number | null
}

/** Slices an array by item or a string by code point, as Python does. */
export function slice(value: unknown, bounds: Bounds, budget: Budget): unknown {
  if (Array.isArray(value)) return pick(value, bounds, budget)
  if (!isText(value)) return null
  budget.spendOn(value)
  const points = codePointsOf(value)
  if (isText(points) && (bounds.step ?? 1) === 1) return points.slice(bounds.start ?? 0, bounds.stop ?? undefined)
  return pick(points, bounds, budget).join('')
}

function pick(items: ArrayLike<unknown>, { start, stop, step }: Bounds, budget: Budget): unknown[] {
  const stride = step ?? 1
  const [low, high] = stride > 0 ? [0, items.length] : [-1, items.length - 1]
  const clamp = (index: number): number => Math.min(Math.max(index < 0 ? index + items.length : index, low), high)
  const first = start === null ? (stride > 0 ? low : high) : clamp(start)
  const end = stop === null ? (stride > 0 ? high : low) : clamp(stop)
  const picked: unknown[] = []
  for (let index = first; stride > 0 ? index < end : index > end; index += stride) picked.push(items[index])
  budget.spend(picked.length)
  return picked
}
