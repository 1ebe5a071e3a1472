import { FerruleError } from '../../../base/error.ts'
import { clip } from '../../../base/text.ts'
import { shorten } from '../../../json/shorten/index.ts'
import type { Advice } from '../../../json/shorten/note.ts'
import { isObject, printJson } from '../../../json/value.ts'
import { toWire } from '../../../json/wire.ts'
import { type Body, compactJson, exactValue } from './body.ts'
import { describeBinary, type Envelope, NULL } from './envelope.ts'

export interface Select {
  (data: unknown): unknown
  /** A likely mistake in the expression, valid though it is. */
  caution?: string
}

/** How an answer is cut down before an agent sees it. */
export interface Shaping {
  /** The operator's, which always applies. */
  fixedSelect?: Select
  /** The agent's, applied after it. */
  select?: Select
  /** In characters. It is set only where the agent can ask again. */
  maxSize?: number
  /** What a shortened answer advises when the agent gave no `select`. */
  advice?: Advice
}

/** What the note on a shortened answer may take of the room. */
const NOTE_SHARE = 750
const LEAST_ROOM = 200
const LONGEST_KEY_LIST = 300

const UNSELECTABLE: Envelope = { data: NULL, note: "The body is left out: this tool's configured select failed on it." }

function fitted(data: unknown, room: number, note?: string, advice?: Advice): Envelope {
  const left = room - (note === undefined ? 0 : printJson({ note }).length)
  const whole = toWire(data)
  // The wire counts bytes, of which a character may take several.
  if (whole.length <= left || (whole.length <= left * 3 && printJson(data).length <= left)) return { data: whole, note }
  const shortened = shorten(data, Math.max(left - NOTE_SHARE, LEAST_ROOM), advice)
  const cuts = `Shortened to fit max_result_size. ${shortened.omitted}`
  return { data: toWire(shortened.data), note: note === undefined ? cuts : `${note} ${cuts}` }
}

function attempt(select: Select, data: unknown): { selected: unknown } | { reason: string } {
  try {
    return { selected: select(data) }
  } catch (error) {
    if (error instanceof FerruleError) return { reason: error.message }
    throw error
  }
}

/** A slice is how an agent asks for the rest of a long text; an expression meant for JSON finds nothing in it. */
function reshapeText(text: string, room: number, select: Select | undefined, advice?: Advice): Envelope {
  if (!select) return fitted(text, room, undefined, advice)
  const outcome = attempt(select, text)
  if ('selected' in outcome && outcome.selected !== null) return fitted(outcome.selected, room, undefined, 'extend')
  return fitted(text, room, 'The body is not JSON, so select was not applied.')
}

/** JMESPath gives null for a path that is not there, which an agent would take for the API's own answer. */
function explainNull(data: unknown): string | undefined {
  const start = 'select gave null. It starts inside "data", which is'
  if (Array.isArray(data)) return `${start} an array of length ${data.length}.`
  if (!isObject(data)) return undefined
  return `${start} an object with the keys ${clip(Object.keys(data).join(', '), LONGEST_KEY_LIST) || '(none)'}.`
}

/** The agent's failed `select` must not cost the answer, since a write cannot be sent again to get it. */
function reshapeData(data: unknown, room: number, select: Select | undefined, advice?: Advice): Envelope {
  if (!select) return fitted(data, room, undefined, advice)
  const outcome = attempt(select, data)
  if ('reason' in outcome) {
    return fitted(data, room, `The request succeeded, but the data is unselected. ${outcome.reason}`)
  }
  const note = select.caution ?? (outcome.selected === null ? explainNull(data) : undefined)
  return fitted(outcome.selected, room, note, 'extend')
}

/** `maxSize` is here what the envelope leaves for the data and the note. */
export function reshape(
  body: Body,
  whole: () => Envelope,
  { fixedSelect, select, maxSize = Infinity, advice }: Shaping,
): Envelope {
  if (body.kind === 'empty' || body.kind === 'too-deep') return whole()
  if (fixedSelect) {
    // The operator's select may be there to hide fields, so its failure shows none.
    const outcome = body.kind === 'json' && attempt(fixedSelect, exactValue(body))
    return outcome && 'selected' in outcome ? reshapeData(outcome.selected, maxSize, select) : UNSELECTABLE
  }
  if (body.kind === 'text') return reshapeText(body.text, maxSize, select, advice)
  if (body.kind === 'binary') {
    return (body.bytes.length * 4) / 3 > maxSize ? describeBinary(body.type, body.bytes.length) : whole()
  }
  return select || compactJson(body).length > maxSize ? reshapeData(exactValue(body), maxSize, select, advice) : whole()
}
