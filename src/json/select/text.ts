import type { Budget } from './budget.ts'
import { codePointRange, countCodePoints, SelectFault } from './value.ts'

type TextFunction<Rest extends unknown[], Result> = (budget: Budget, text: string, ...rest: Rest) => Result

/** At worst a search compares the whole part at each place in the text. */
function spendOnSearch(budget: Budget, text: string, part: string): void {
  budget.spendOnText((text.length * part.length) / 16)
}

export function includes(budget: Budget, text: string, part: string): boolean {
  spendOnSearch(budget, text, part)
  return text.includes(part)
}

export function find(search: 'indexOf' | 'lastIndexOf'): TextFunction<[string, number?, number?], number | null> {
  return (budget, text, part, start = 0, end = text.length) => {
    budget.spend(text.length)
    spendOnSearch(budget, text, part)
    const skipped = Math.max(start, 0)
    const window = codePointRange(text, skipped, end)
    const offset = part === '' ? -1 : window[search](part)
    return offset < 0 ? null : skipped + countCodePoints(window.slice(0, offset))
  }
}

export function join(budget: Budget, glue: string, parts: string[]): string {
  budget.spend(parts.reduce((length, part) => length + glue.length + part.length, 0) / 2)
  return parts.join(glue)
}

export function split(budget: Budget, text: string, separator: string, count = Number.POSITIVE_INFINITY): string[] {
  spendOnSearch(budget, text, separator)
  const parts = separator === '' ? [...text] : text.split(separator)
  budget.spend(parts.length)
  return parts.length <= count ? parts : [...parts.slice(0, count), parts.slice(count).join(separator)]
}

export function replace(budget: Budget, text: string, old: string, replacement: string, count?: number): string {
  return join(budget, replacement, split(budget, text, old, count))
}

export function pad(attach: (text: string, padding: string) => string): TextFunction<[number, string?], string> {
  return (budget, text, width, character = ' ') => {
    if (countCodePoints(character) !== 1) throw new SelectFault('padding must be one character.')
    budget.spend(width)
    return attach(text, character.repeat(Math.max(width - countCodePoints(text), 0)))
  }
}

export function trim(sides: { left: boolean; right: boolean }): TextFunction<[string?], string> {
  return (budget, text, characters = '') => {
    budget.spend(text.length + characters.length)
    const unwanted = new Set(characters)
    const isKept = (point: string): boolean => (characters ? !unwanted.has(point) : !/\p{White_Space}/u.test(point))
    const points = [...text]
    const start = sides.left ? points.findIndex(isKept) : 0
    return start < 0 ? '' : points.slice(start, sides.right ? points.findLastIndex(isKept) + 1 : undefined).join('')
  }
}
