import { FerruleError } from '../../../base/error.ts'
import { clip, formatSize } from '../../../base/text.ts'
import type { Shaping as CallShaping } from '../../../core/tool.ts'
import { eventsOf } from '../../../http-client/events.ts'
import type { Select } from '../../../json/select/index.ts'
import { shorten } from '../../../json/shorten/index.ts'
import { readKept } from '../../../json/shorten/note.ts'
import { isObject, printJson } from '../../../json/value.ts'
import { toWire, type Wire } from '../../../json/wire.ts'
import { exactValue, type ReplyBody } from './body.ts'
import { type Envelope, joinNotes, NULL } from './envelope.ts'
import { errorMessageOf } from './error-message.ts'

/** How an answer is cut down before an agent sees it. */
export interface Shaping extends CallShaping {
  /** The operator's, which always applies, and before the agent's. */
  fixedSelect?: Select
  /** The most work that a select may do on this thread. */
  stepLimit?: number
}

/** What the note on a shortened answer may take of the room. */
const NOTE_SHARE = 750
const LEAST_ROOM = 200
const LONGEST_KEY_LIST = 300

const UNSELECTABLE: Envelope = {
  data: NULL,
  note: "The body is left out: this tool's configured select failed on it.",
  isLeftOut: true,
}

const MESSAGE_ALONE = "Only the error's message is shown, as this tool has a configured select."

/** The data, shortened if it and its note pass `maxSize`. */
export function fitted(
  data: unknown,
  { maxSize = Infinity, keeping, advice }: Shaping,
  note?: string,
): Envelope & { data: Wire } {
  const left = maxSize - (note === undefined ? 0 : printJson({ note }).length)
  const whole = toWire(data)
  // The wire counts bytes, of which a character may take several.
  if (whole.length <= left || (whole.length <= left * 3 && printJson(data).length <= left)) return { data: whole, note }
  const isKept = keeping && whole.length <= keeping.maxSize
  const shortened = shorten(data, Math.max(left - NOTE_SHARE, LEAST_ROOM), isKept ? { keptAs: keeping.id } : advice)
  return {
    data: toWire(shortened.data),
    note: joinNotes(note, 'Shortened to fit max_result_size.', shortened.omitted),
    isShortened: true,
    whole: isKept ? whole : undefined,
  }
}

function afterSelect(shaping: Shaping): Shaping {
  return shaping.advice === 'none' ? shaping : { ...shaping, advice: 'extend' }
}

/** Bytes cannot be shortened, so they are left out, and kept as base64. */
function withoutBinary(type: string, bytes: Buffer, { keeping }: Shaping): Envelope {
  const note = `The body (${type}, ${formatSize(bytes.length)}) is left out: it is larger than max_result_size.`
  const whole = keeping && toWire({ mimeType: type, base64: bytes.toString('base64') })
  if (!keeping || !whole || whole.length > keeping.maxSize) return { data: NULL, note, isShortened: true }
  return { data: NULL, note: `${note} To read it, ${readKept(keeping.id)} \`base64\`.`, isShortened: true, whole }
}

function attempt(select: Select, data: unknown, { stepLimit }: Shaping): { selected: unknown } | { reason: string } {
  try {
    return { selected: select(data, stepLimit) }
  } catch (error) {
    if (error instanceof FerruleError) return { reason: error.message }
    throw error
  }
}

/** A slice is how an agent asks for the rest of a long text. Any other expression gets a stream's list of events. */
function reshapeText(text: string, shaping: Shaping): Envelope {
  const { select } = shaping
  if (!select) return fitted(text, shaping)
  const outcome = attempt(select, text, shaping)
  if ('selected' in outcome && outcome.selected !== null) return fitted(outcome.selected, afterSelect(shaping))
  const events = eventsOf(text)
  return events
    ? reshapeData(events, shaping)
    : fitted(text, shaping, 'The body is not JSON, so select was not applied.')
}

/** JMESPath gives null for a path that is not there, which an agent would take for the API's own answer. */
function explainNull(data: unknown): string | undefined {
  const start = 'select gave null. It starts inside "data", which is'
  if (Array.isArray(data)) return `${start} an array of length ${data.length}.`
  if (!isObject(data)) return undefined
  return `${start} an object with the keys ${clip(Object.keys(data).join(', '), LONGEST_KEY_LIST) || '(none)'}.`
}

/** The agent's failed `select` must not cost the answer, since a write cannot be sent again to get it. */
function reshapeData(data: unknown, shaping: Shaping): Envelope {
  const { select } = shaping
  if (!select) return fitted(data, shaping)
  const outcome = attempt(select, data, shaping)
  if ('reason' in outcome) {
    return fitted(data, shaping, `The request succeeded, but the data is unselected. ${outcome.reason}`)
  }
  const note = select.caution ?? (outcome.selected === null ? explainNull(data) : undefined)
  return fitted(outcome.selected, afterSelect(shaping), note)
}

/** The operator's select may be there to hide fields, so its failure shows none. In a stream it applies to each event. */
function reshapeFixed(body: ReplyBody, fixedSelect: Select, shaping: Shaping): Envelope {
  const events = body.kind === 'text' && eventsOf(body.text)
  const outcome = events
    ? attempt(fixedSelect.ofEach(), events, shaping)
    : body.kind === 'json' && attempt(fixedSelect, exactValue(body), shaping)
  if (!outcome || 'reason' in outcome) return UNSELECTABLE
  return reshapeData(outcome.selected, shaping)
}

/** `maxSize` is here what the envelope leaves for the data and the note. */
export function reshape(body: ReplyBody, whole: () => Envelope, shaping: Shaping): Envelope {
  const { fixedSelect, select, maxSize = Infinity } = shaping
  if (body.kind === 'empty' || body.kind === 'too-deep') return whole()
  if (fixedSelect) return reshapeFixed(body, fixedSelect, shaping)
  if (body.kind === 'text') return reshapeText(body.text, shaping)
  if (body.kind === 'binary') {
    return (body.bytes.length * 4) / 3 > maxSize ? withoutBinary(body.type, body.bytes, shaping) : whole()
  }
  return select || body.compactSize > maxSize ? reshapeData(exactValue(body), shaping) : whole()
}

/** No select is written for an answer that is not 2xx, but what the operator's hides must stay hidden. */
export function reshapeFailure(
  body: ReplyBody,
  whole: () => Envelope,
  { fixedSelect, maxSize, keeping }: Shaping,
): Envelope {
  if (!fixedSelect || body.kind === 'empty' || body.kind === 'too-deep') {
    return reshape(body, whole, { maxSize, keeping, advice: 'none' })
  }
  return fitted(errorMessageOf(body), { maxSize, advice: 'none' }, MESSAGE_ALONE)
}
