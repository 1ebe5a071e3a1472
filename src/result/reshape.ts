import { FerruleError } from '../base/error.ts'
import { printJson } from '../base/json.ts'
import { toWire } from '../base/wire.ts'
import { type Body, exactValue } from './body.ts'
import { describeBinary, type Envelope } from './envelope.ts'
import { shorten } from './shorten.ts'

export type Select = (data: unknown) => unknown

/** How an answer is cut down before an agent sees it. */
export interface Shaping {
  /** The operator's, which always applies. */
  fixedSelect?: Select
  /** The agent's, applied after it. */
  select?: Select
  /** In characters. It is set only where the agent can ask again. */
  maxSize?: number
}

/** What the status, the headers and the note may take of the size. */
const ENVELOPE_SHARE = 1500

function fitted(data: unknown, room: number, notes: string[], isSelected = false): Envelope {
  const fits = room === Infinity || printJson(data).length <= room
  const shortened = fits ? undefined : shorten(data, room, isSelected)
  if (shortened) notes.push(`Shortened to fit max_result_size. ${shortened.omitted}`)
  return { data: toWire(shortened ? shortened.data : data), note: notes.join(' ') || undefined }
}

/** A failed `select` must not cost the answer, since a write cannot be sent again to get it. */
function attempt(select: Select, data: unknown, fallback: unknown, onFailure: (reason: string) => void): unknown {
  try {
    return select(data)
  } catch (error) {
    if (!(error instanceof FerruleError)) throw error
    onFailure(error.message)
    return fallback
  }
}

export function reshape(
  body: Body,
  whole: () => Envelope,
  { fixedSelect, select, maxSize = Infinity }: Shaping,
): Envelope {
  const room = Math.max(maxSize - ENVELOPE_SHARE, maxSize / 4)
  if (body.kind === 'binary')
    return (body.bytes.length * 4) / 3 > room ? describeBinary(body.type, body.bytes.length) : whole()
  if (body.kind === 'text') {
    // A slice is how an agent asks for the rest of a long text; an expression meant for JSON finds nothing in it.
    const part = select && attempt(select, body.text, null, () => {})
    return fitted(part ?? body.text, room, part === null ? ['The body is not JSON, so select was not applied.'] : [])
  }
  if (body.kind !== 'json' || (!fixedSelect && !select && body.wire.length <= room)) return whole()
  const notes: string[] = []
  let data = exactValue(body)
  // The operator's select may be there to hide fields, so its failure shows none.
  if (fixedSelect)
    data = attempt(fixedSelect, data, null, () =>
      notes.push("The body is left out: this tool's configured select failed on it."),
    )
  if (select)
    data = attempt(select, data, data, (reason) =>
      notes.push(`The request succeeded, but the data is unselected. ${reason}`),
    )
  return fitted(data, room, notes, select !== undefined && notes.length === 0)
}
