import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import { essenceOf, isJsonType } from '../base/media-type.ts'
import { plural } from '../base/text.ts'
import { BACKSLASH, QUOTE } from '../json/tokens.ts'
import { parseJson } from '../json/value.ts'

/** How a stream marks the end of an event. `json` is one JSON value after another. */
type Framing = 'sse' | 'lines' | 'json'

const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20

/** The framing of a media type that is always a stream. */
function framingOf(headers: ReceivedHeaders): Framing | undefined {
  const type = headerOf(headers, 'content-type') ?? ''
  const essence = essenceOf(type)
  if (essence === 'text/event-stream') return 'sse'
  if (/[/+](x-)?(ndjson|jsonl|json-?lines)$/.test(essence)) return 'lines'
  const isSequence = /[/+]json-seq$|\/stream\+json$/.test(essence) || (isJsonType(type) && /;\s*stream=/i.test(type))
  return isSequence ? 'json' : undefined
}

const LARGEST_LONE_EVENT = 64 * 1024
const STREAM_URL = /[?&](watch|follow|stream)=(true|1)(&|$)|\/watch\/|\/(watch|monitor|events|logs?|stream)\/?(\?|$)/i

/** Finds the whole events in a body as it arrives. */
class EventCounter {
  count = 0
  /** Where the last whole event ends. */
  end = 0
  /** Whether there is text outside the objects and arrays of a `json` stream. */
  hasScalars = false
  readonly #framing: Framing
  readonly #onEnd: ((end: number) => void) | undefined
  #read = 0
  #lineStart = 0
  /** Whether the event that has begun holds anything. */
  #hasData = false
  #depth = 0
  #isInString = false

  constructor(framing: Framing, onEnd?: (end: number) => void) {
    this.#framing = framing
    this.#onEnd = onEnd
  }

  /** `body` is all that has come so far. Only what is new is read. */
  read(body: Buffer): this {
    if (this.#framing === 'json') this.#readValues(body)
    else this.#readLines(body)
    return this
  }

  #endEvent(end: number): void {
    if (this.#hasData) this.count += 1
    this.#hasData = false
    this.end = end
    this.#onEnd?.(end)
  }

  #readLines(body: Buffer): void {
    const isSse = this.#framing === 'sse'
    for (let at = this.#read; at < body.length; at += 1) {
      const byte = body[at] as number
      if (byte === LF || (byte === CR && isSse)) {
        const isBlank = at === this.#lineStart
        // An SSE line ends in CR, LF or both, and an event at a blank line.
        if (byte === LF && isSse && body[at - 1] === CR) this.end += this.end === at ? 1 : 0
        else if (isBlank || !isSse) this.#endEvent(at + 1)
        else this.#hasData ||= body.toString('latin1', this.#lineStart, this.#lineStart + 4) === 'data'
        this.#lineStart = at + 1
      } else if (!isSse && byte > SPACE) this.#hasData = true
    }
    this.#read = body.length
  }

  #readValues(body: Buffer): void {
    let at = this.#read
    for (; at < body.length; at += 1) {
      const byte = body[at] as number
      // Setting the case bit folds the square brackets into the curly ones.
      const folded = byte | 0x20
      if (this.#isInString) {
        if (byte === BACKSLASH) at += 1
        else if (byte === QUOTE) this.#isInString = false
      } else if (byte === LF && this.#depth === 0) this.#endEvent(at + 1)
      else if (byte > SPACE) {
        this.#hasData = true
        this.#isInString = byte === QUOTE
        if (folded === 0x7b) this.#depth += 1
        else if (this.#depth === 0) this.hasScalars = true
        else if (folded === 0x7d && --this.#depth === 0) this.#endEvent(at + 1)
      }
    }
    this.#read = at
  }
}

export function isStreamType(headers: ReceivedHeaders): boolean {
  return framingOf(headers) !== undefined
}

/** Whether a body is several JSON objects or arrays, one after another, and nothing else. */
export function isJsonSeries(body: Buffer): boolean {
  const { count, end, hasScalars } = new EventCounter('json').read(body)
  return count > 1 && !hasScalars && body.subarray(end).every((byte) => byte <= SPACE)
}

function dataOfEvents(text: string): string[] {
  const dataOf = (event: string): string =>
    event
      .split('\n')
      .flatMap((line) => (line.startsWith('data:') ? line.slice('data:'.length) : []))
      .join('\n')
  return text.replace(/\r\n?/g, '\n').split('\n\n').map(dataOf)
}

function splitValues(text: string): string[] {
  const body = Buffer.from(text.replaceAll('\x1e', ''))
  const starts = [0]
  new EventCounter('json', (end) => starts.push(end)).read(body)
  return starts.map((start, index) => body.toString('utf8', start, starts[index + 1]))
}

/** The values of a stream of JSON events, or nothing for other text. SSE may have plain words, such as pings, among them. */
export function eventsOf(text: string): unknown[] | undefined {
  const isSse = /^data:/m.test(text)
  // Some streams of model output end in "[DONE]".
  const events = (isSse ? dataOfEvents(text) : splitValues(text))
    .map((event) => event.trim())
    .filter((event) => event !== '' && event !== '[DONE]')
  const isJson = (event: string): boolean => /^[{[]/.test(event)
  const keepsWords = isSse && events.some(isJson)
  try {
    return events.map((event) => (keepsWords && !isJson(event) ? event : parseJson(Buffer.from(event), Infinity)))
  } catch {
    return undefined
  }
}

/**
 * A reply that may be a stream. Some say so in their media type. Kubernetes and Docker send their events as plain JSON
 * and their logs as plain text, which shows only in a body that has no length, and in the URL.
 */
export class Stream {
  readonly isDeclared: boolean
  readonly #isAskedFor: boolean
  readonly #counter: EventCounter

  static of(path: string, headers: ReceivedHeaders): Stream | undefined {
    const declared = framingOf(headers)
    if (declared) return new Stream(declared, true, true)
    if (headers['content-length'] !== undefined) return undefined
    const type = essenceOf(headerOf(headers, 'content-type') ?? 'text/plain')
    const isAskedFor = STREAM_URL.test(path)
    if (isJsonType(type)) return new Stream('json', false, isAskedFor)
    return type === 'text/plain' && isAskedFor ? new Stream('lines', false, true) : undefined
  }

  private constructor(framing: Framing, isDeclared: boolean, isAskedFor: boolean) {
    this.isDeclared = isDeclared
    this.#isAskedFor = isAskedFor
    this.#counter = new EventCounter(framing)
  }

  /** The number of whole events in what has come so far. */
  countIn(body: Buffer): number {
    // One large JSON value is the usual case, and need not be read to be told from a series.
    if (!this.#isAskedFor && body.length > LARGEST_LONE_EVENT && !body.includes('\n{')) return 0
    const { count, hasScalars } = this.#counter.read(body)
    return hasScalars && !this.isDeclared ? 0 : count
  }

  /** The whole events of a body that was cut off, or nothing if the body does not pass for a stream. */
  cut(body: Buffer, isTimeout: boolean): { body: Buffer; note: string } | undefined {
    const count = this.countIn(body)
    const isQuiet = isTimeout && (this.isDeclared || (this.#isAskedFor && body.length === 0))
    if (count === 0 && !isQuiet) return undefined
    const limit = isTimeout ? 'timeout' : 'max_response_size'
    const note = `The answer is a stream that had not ended when it reached ${limit}. The data is its ${plural(count, 'whole event')} so far.`
    return { body: body.subarray(0, count === 0 ? 0 : this.#counter.end), note }
  }
}
