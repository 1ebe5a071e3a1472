import { STATUS_CODES } from 'node:http'
import type { HttpReply } from '../../../base/http.ts'
import { formatSize } from '../../../base/text.ts'
import { type ToolResult, textBlock } from '../../../core/result.ts'
import { type Spliced, splice } from '../../../json/splice.ts'
import { escapeWire, toWire, type Wire, wire } from '../../../json/wire.ts'
import type { Body, JsonBody } from './body.ts'
import { usefulHeaders } from './headers.ts'

export const NULL = toWire(null)

const AFTER_SEE_OTHER =
  'The request was answered with 303 See Other and should not be repeated. This is the answer to the GET that followed.'

export interface Envelope {
  data: Wire | JsonBody
  note?: string
  /** The content block of a binary body. */
  attachment?: Spliced
}

function attachmentOf(type: string, bytes: Buffer): Spliced {
  const base64 = bytes.toString('base64') as Wire
  const mimeType = toWire(type)
  if (type.startsWith('image/')) return splice`{"type":"image","mimeType":${mimeType},"data":"${base64}"}`
  if (type.startsWith('audio/')) return splice`{"type":"audio","mimeType":${mimeType},"data":"${base64}"}`
  return splice`{"type":"resource","resource":{"uri":"ferrule:response-body","mimeType":${mimeType},"blob":"${base64}"}}`
}

export function envelopeOf(body: Body, maxDepth: number): Envelope {
  if (body.kind === 'json') return { data: body }
  if (body.kind === 'text') return { data: toWire(body.text) }
  if (body.kind === 'binary') return { data: NULL, attachment: attachmentOf(body.type, body.bytes) }
  if (body.kind === 'empty') return { data: NULL }
  return { data: NULL, note: `The body is left out: its JSON is nested more than ${maxDepth} deep (max_json_depth).` }
}

export function describeBinary(type: string, size: number): Envelope {
  return { data: NULL, note: `The body (${type}, ${formatSize(size)}) is left out: it is larger than max_result_size.` }
}

/** The envelope up to its data. */
export function openingOf({ status, statusText, headers, body, followsWrite }: HttpReply, bodyNote?: string): Wire {
  const note = followsWrite && status >= 300 ? `${AFTER_SEE_OTHER} ${bodyNote ?? ''}`.trimEnd() : bodyNote
  const reason = statusText || (STATUS_CODES[status] ?? '')
  const head = toWire({ note, status, statusText: reason, headers: usefulHeaders(headers, body.length > 0) })
  return wire`${head.slice(0, -1) as Wire},"data":`
}

/** `{status, statusText, headers, data}` in a text block, after the note if there is one. */
export function envelopeResult(reply: HttpReply, { data, note, attachment }: Envelope, isError: boolean): ToolResult {
  const { status } = reply
  const escaped = typeof data === 'string' ? escapeWire(data) : data.escaped
  const block = textBlock(splice`${escapeWire(openingOf(reply, note))}${escaped}}`)
  return {
    content: attachment ? splice`[${block},${attachment}]` : splice`[${block}]`,
    structured: undefined,
    isError,
    status,
  }
}
