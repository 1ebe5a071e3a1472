import { STATUS_CODES } from 'node:http'
import type { HttpReply } from '../../../base/http.ts'
import { type ToolResult, textBlock } from '../../../core/result.ts'
import { MASK } from '../../../credentials/mask.ts'
import { type Spliced, splice } from '../../../json/splice.ts'
import { escapeWire, toWire, type Wire, wire } from '../../../json/wire.ts'
import type { JsonBody, ReplyBody } from './body.ts'
import { usefulHeaders } from './headers.ts'

export const NULL = toWire(null)

const AFTER_SEE_OTHER =
  'The request was answered with 303 See Other and should not be repeated. This is the answer to the GET that followed.'

const OTHER_MEDIA_TYPE = 'To send the body as another media type, give "_contentType" with "_unchecked": true.'

const MASKED = `"${MASK}" stands where the backend echoed a secret of the gateway's. Do not write it back.`

/** The image formats that models take. Any other in an image block fails the agent's whole request. */
const MODEL_IMAGE = /^image\/(jpeg|png|gif|webp)$/

export interface Envelope {
  data: Wire | JsonBody
  note?: string
  /** The content block of a binary body. */
  attachment?: Spliced
  /** Whether the data is null only because the body cannot be shown. */
  isLeftOut?: boolean
  isShortened?: boolean
  /** The data before it was shortened, if it is to be kept. */
  whole?: Wire
}

function attachmentOf(label: string, bytes: Buffer): Spliced {
  const base64 = bytes.toString('base64') as Wire
  const type = /^image\/(jpg|pjpeg)$/.test(label) ? 'image/jpeg' : label
  const mimeType = toWire(type)
  if (MODEL_IMAGE.test(type)) return splice`{"type":"image","mimeType":${mimeType},"data":"${base64}"}`
  if (type.startsWith('audio/')) return splice`{"type":"audio","mimeType":${mimeType},"data":"${base64}"}`
  return splice`{"type":"resource","resource":{"uri":"ferrule:response-body","mimeType":${mimeType},"blob":"${base64}"}}`
}

/** A control character grows sixfold in each copy of a result, so a large text that is mostly those goes as bytes. */
function textEnvelope(text: string): Envelope {
  const data = toWire(text)
  const isSwollen = data.length > 2 * Buffer.byteLength(text) + 2 ** 20
  return isSwollen ? { data: NULL, attachment: attachmentOf('text/plain', Buffer.from(text)) } : { data }
}

export function envelopeOf(body: ReplyBody, maxDepth: number): Envelope {
  if (body.kind === 'json') return { data: body }
  if (body.kind === 'text') return textEnvelope(body.text)
  if (body.kind === 'binary') return { data: NULL, attachment: attachmentOf(body.type, body.bytes) }
  if (body.kind === 'empty') return { data: NULL }
  return { data: NULL, note: `The body is left out: its JSON is nested more than ${maxDepth} deep (max_json_depth).` }
}

export function joinNotes(...notes: (string | false | undefined)[]): string | undefined {
  return notes.filter(Boolean).join(' ') || undefined
}

/** Says so if a secret was masked in the body, or in one of the headers that are shown. */
export function maskingNote({ masked }: HttpReply, shown: object = {}): string | undefined {
  return masked && (masked.body || masked.headers.some((name) => name in shown)) ? MASKED : undefined
}

/** The envelope up to its data. */
export function openingOf(reply: HttpReply, bodyNote?: string): Wire {
  const { status, statusText, body, followsWrite, cutOff } = reply
  const headers = usefulHeaders(reply.headers, body.length > 0)
  const note = joinNotes(
    followsWrite && status >= 300 && AFTER_SEE_OTHER,
    status === 415 && OTHER_MEDIA_TYPE,
    bodyNote,
    cutOff,
    maskingNote(reply, headers),
  )
  const head = toWire({ note, status, statusText: statusText || (STATUS_CODES[status] ?? ''), headers })
  return wire`${head.slice(0, -1) as Wire},"data":`
}

/**
 * `{status, statusText, headers, data}` in a text block, after the note if there is one. With `isStructured` it is also
 * `structuredContent._http`, for clients that show or check nothing else on a tool with an output schema.
 */
export function envelopeResult(
  reply: HttpReply,
  { data, note, attachment, isLeftOut, whole }: Envelope,
  isError: boolean,
  isStructured = false,
): ToolResult {
  const opening = openingOf(reply, note)
  const [json, escaped] = typeof data === 'string' ? [data, escapeWire(data)] : [data.compact as Wire, data.escaped]
  const block = textBlock(splice`${escapeWire(opening)}${escaped}}`)
  return {
    content: attachment ? splice`[${block},${attachment}]` : splice`[${block}]`,
    structured: isStructured ? wire`{"_http":${opening}${json}}}` : undefined,
    isError,
    status: reply.status,
    envelope: { isPartial: Boolean(isLeftOut || reply.cutOff), isMasked: Boolean(reply.masked?.body), whole },
  }
}
