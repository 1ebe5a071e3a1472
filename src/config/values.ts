import { getHeapStatistics } from 'node:v8'
import * as z from 'zod'
import type { RateLimit } from '../core/caller.ts'

/** Reads text with `parse`, which gives nothing for text that it does not understand. */
export function parsed<T>(expected: string, parse: (text: string) => T | undefined): z.ZodType<T, string> {
  return z.string(`Expected ${expected}.`).transform((text, context) => {
    const value = parse(text.trim())
    if (value === undefined) context.addIssue(`Expected ${expected}.`)
    return value as T
  })
}

/** YAML reads `2` and `true` as a number and a boolean, though their writer may have meant text. */
export const scalar = z.union([z.string(), z.number(), z.boolean()], 'Expected text.').transform(String)
export const text = scalar.refine((value) => value.trim() !== '', 'This is empty.')

// Numbers and booleans are taken as text too, since that is what `${env.NAME}` gives.
export const flag = z
  .union([z.boolean(), z.enum(['true', 'false'])], 'Expected true or false.')
  .transform((value) => String(value) === 'true')

export function whole(least: number, most = Number.MAX_SAFE_INTEGER): z.ZodType<number, number | string> {
  const expected = `Expected a whole number from ${least}${most === Number.MAX_SAFE_INTEGER ? ' up' : ` to ${most}`}.`
  return z
    .union([z.number(), z.string()], expected)
    .refine((value) => /^\d+$/.test(`${value}`) && Number(value) >= least && Number(value) <= most, expected)
    .transform(Number)
}

export const port = whole(0, 65_535)

function quantity(written: string, units: ReadonlyMap<string, number>): number | undefined {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(written) ?? []
  const amount = Math.round(Number(count) * (units.get(unit) ?? Number.NaN))
  return amount > 0 ? amount : undefined
}

const DAY = 86_400_000
const TIME_UNITS = new Map(
  Object.entries({
    ms: 1,
    s: 1000,
    second: 1000,
    m: 60_000,
    minute: 60_000,
    h: 3_600_000,
    hour: 3_600_000,
    d: DAY,
    day: DAY,
  }),
)
const SIZE_UNITS = new Map(
  Object.entries({ '': 1, B: 1, kB: 1e3, KB: 1e3, MB: 1e6, GB: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 }),
)

/** In milliseconds. */
export function parseTime(written: string): number | undefined {
  return quantity(written, TIME_UNITS)
}

/** A timer of Node's cannot wait longer than 24 days. */
function parseDuration(written: string): number | undefined {
  const milliseconds = parseTime(written)
  return milliseconds && milliseconds <= 24 * DAY ? milliseconds : undefined
}

function parseRate(written: string): RateLimit | undefined {
  const [, calls, count, unit] = /^([1-9]\d*) ?\/ ?(\d*)([a-z]+)$/.exec(written) ?? []
  const seconds = Number(parseDuration(`${count || 1}${unit}`)) / 1000
  return Number.isInteger(seconds) ? { calls: Number(calls), seconds } : undefined
}

export const duration = parsed('a time with its unit, such as 300ms, 30s or 5m (24d at most)', parseDuration)
export const rate = parsed('a rate such as 10/second, 600/minute, 5/hour, 100/day or 50/15m', parseRate)

const SIZE = 'a size such as 512KiB or 10MiB'
export const size = z
  .union([z.string(), z.number()], `Expected ${SIZE}.`)
  .transform(String)
  .pipe(parsed(SIZE, (written) => quantity(written, SIZE_UNITS)))

/** A total of memory. Left out, it is a part of the process's heap, up to `most` bytes. */
export function memoryTotal(
  partOfHeap: number,
  most: number,
): z.ZodPipe<z.ZodOptional<typeof size>, z.ZodTransform<number, number | undefined>> {
  const fallback = Math.min(most, Math.floor(getHeapStatistics().heap_size_limit * partOfHeap))
  return size.optional().transform((given) => given ?? fallback)
}

/** RFC 6749, section 3.3. A comma is legal there, but here it is nearly always a list that lacks its brackets. */
export const scopes = z.array(
  z.string().regex(/^[!#-+\--[\]-~]+$/, 'A scope is ASCII, with no spaces, commas or quotes.'),
)

/** It goes into URLs and, where APIs clash, into tool names. */
export const name = z.string().regex(/^[A-Za-z0-9][\w-]*$/, 'A name has only letters, digits, "_" and "-".')
