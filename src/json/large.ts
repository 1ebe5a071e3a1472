// Large JSON from a caller: what it will take once parsed, and parsing it without holding the thread.
import { scanJson } from './scan.ts'
import { BACKSLASH, COLON, COMMA, LONG_NUMBER_LENGTH, OPEN_ARRAY, QUOTE } from './tokens.ts'
import { defineValue, type JsonObject, parseJson } from './value.ts'

/** Even the densest JSON of this size is parsed in a few milliseconds. */
export const PARSING_STEP = 128 * 1024

/** What a parsed value may take on the heap beside its text. An empty object, written in two bytes, takes about this. */
const HEAP_BYTES = { container: 64, member: 16 }

// Setting the case bit folds the square brackets into the curly ones.
const opens = (byte: number): boolean => (byte | 0x20) === 0x7b
const closes = (byte: number): boolean => (byte | 0x20) === 0x7d

function endOfString(json: Buffer, start: number): number {
  let at = start + 1
  for (const near = Math.min(at + 64, json.length); at < near; at += json[at] === BACKSLASH ? 2 : 1) {
    if (json[at] === QUOTE) return at
  }
  // The native search pays off only in a long string.
  for (at = json.indexOf(QUOTE, at); at >= 0; at = json.indexOf(QUOTE, at + 1)) {
    let before = at - 1
    while (json[before] === BACKSLASH) before -= 1
    if ((at - before) % 2 === 1) return at
  }
  return json.length
}

/** An estimate of what parsing JSON adds to its text, which may be thirty times its size. */
export function parsedSizeOf(json: Buffer): number {
  let size = 0
  for (let at = 0; at < json.length; at += 1) {
    const byte = json[at] as number
    if (byte === QUOTE) at = endOfString(json, at)
    else if (byte === COMMA || byte === COLON) size += HEAP_BYTES.member
    else if (opens(byte)) size += HEAP_BYTES.container
  }
  return size
}

/** An array or object whose end is yet to come. Its members are parsed a run at a time. */
class Container {
  /** Set once a run has been parsed. One that stays small is instead parsed whole, as a member of its parent. */
  value: unknown[] | JsonObject | undefined
  /** The bracket or comma before the members that are not yet parsed. Negative until the next comma, after a large one. */
  runStart: number
  lastComma: number
  lastColon = 0
  readonly #json: Buffer
  readonly #isArray: boolean

  constructor(json: Buffer, start: number) {
    this.#json = json
    this.#isArray = json[start] === OPEN_ARRAY
    this.runStart = this.lastComma = start
  }

  /** Parses the members up to a comma or the closing bracket. */
  parseRun(end: number): void {
    this.value ??= this.#isArray ? [] : {}
    if (this.runStart >= 0 && this.runStart < end) {
      const text = Buffer.from(this.#json.subarray(this.runStart, end + 1))
      text.write(this.#isArray ? '[' : '{')
      text.write(this.#isArray ? ']' : '}', text.length - 1)
      const run = parseJson(text, Infinity) as JsonObject
      if (Array.isArray(this.value)) for (const item of run as unknown as unknown[]) this.value.push(item)
      else for (const key of Object.keys(run)) defineValue(this.value, key, run[key])
    }
    this.runStart = end
  }

  /** Adds the member that has just ended, which was itself parsed in runs. */
  addLarge(member: unknown): void {
    this.parseRun(this.lastComma)
    this.runStart = -1
    if (Array.isArray(this.value)) this.value.push(member)
    else {
      const key = JSON.parse(this.#json.toString('utf8', this.lastComma + 1, this.lastColon))
      defineValue(this.value as JsonObject, key, member)
    }
  }
}

/** Yields after each run, and returns the value, or nothing if it was too small to be split. The JSON must be valid. */
function* parseRuns(json: Buffer): Generator<void, unknown> {
  const open: Container[] = []
  let inner: Container | undefined
  for (let at = 0; at < json.length; at += 1) {
    const byte = json[at] as number
    if (byte === QUOTE) at = endOfString(json, at)
    else if (opens(byte)) {
      inner = new Container(json, at)
      open.push(inner)
    } else if (!inner) continue
    else if (byte === COLON) inner.lastColon = at
    else if (byte === COMMA) {
      inner.lastComma = at
      if (inner.runStart < 0) inner.runStart = at
      if (at - inner.runStart < PARSING_STEP) continue
      inner.parseRun(at)
      yield
    } else if (closes(byte)) {
      const closed = open.pop() as Container
      inner = open.at(-1)
      if (!closed.value && at - closed.runStart < PARSING_STEP) continue
      closed.parseRun(at)
      if (!inner) return closed.value
      inner.addLarge(closed.value)
      yield
    }
  }
  return undefined
}

/** The same as `parseJson`, but it awaits `pause` between steps. */
export async function parseJsonInSteps(json: Buffer, maxDepth: number, pause: () => Promise<void>): Promise<unknown> {
  const scan = scanJson(json, maxDepth)
  // `parseJson` words the faults, and bounds exact numbers that stand this close together.
  if (scan.fault || scan.longNumbers.length / 2 > json.length / LONG_NUMBER_LENGTH) return parseJson(json, maxDepth)
  for (const runs = parseRuns(json); ; await pause()) {
    const { done, value } = runs.next()
    if (done) return value ?? parseJson(json, maxDepth)
  }
}
