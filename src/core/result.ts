import { type Spliced, sizeOf, splice } from '../json/splice.ts'
import { escapeWire, toWire, type Wire } from '../json/wire.ts'
import type { Reason } from './reason.ts'

/** What an envelope's note tells an agent, for code that must act on it. */
export interface EnvelopeFacts {
  /** Whether the data is less than the answer: a stream that was cut off, or a body that is left out. */
  isPartial: boolean
  /** Whether a secret was masked in the data. */
  isMasked: boolean
  /** The data before it was shortened, if `Shaping.keeping` asked for it. */
  whole?: Wire
}

/** A tool's result, with its JSON already written. */
export interface ToolResult {
  /** The array of content blocks. */
  content: Spliced
  structured: Wire | undefined
  isError: boolean
  /** The backend's status, where it gave one. */
  status: number | undefined
  /** Present where the first block is the envelope: `{status, statusText, headers, data}`. */
  envelope?: EnvelopeFacts
  /** Of an MCP source's result: the members of its `_meta`, and its members that have no place above. */
  meta?: Wire
  others?: Wire
  /** Whether a secret was masked in an MCP source's result. */
  isMasked?: boolean
  /** Why it is an error, where its status does not say. `approval_waiting` marks a call that is held. */
  reason?: Reason
}

/** A text block, from its text as it stands between the quotes. */
export function textBlock(escaped: Spliced): Spliced {
  return splice`{"type":"text","text":"${escaped}"}`
}

export function errorResult(text: string, reason?: Reason): ToolResult {
  return { content: toWire([{ type: 'text', text }]), structured: undefined, isError: true, status: undefined, reason }
}

export function jsonResult(json: Wire): ToolResult {
  return { content: splice`[${textBlock(escapeWire(json))}]`, structured: undefined, isError: false, status: undefined }
}

export function structuredResult(json: Wire, escaped: Wire, status?: number, afterword?: Wire): ToolResult {
  const block = textBlock(escaped)
  const content = afterword ? splice`[${block},${textBlock(escapeWire(afterword))}]` : splice`[${block}]`
  return { content, structured: json, isError: false, status }
}

/** The members of the result as MCP writes it, without braces. */
export function resultMembers({ content, structured, isError, meta, others }: ToolResult): Spliced {
  let members = structured
    ? splice`"content":${content},"structuredContent":${structured}`
    : splice`"content":${content}`
  if (others) members = splice`${members},${others}`
  if (meta) members = splice`${members},"_meta":{${meta}}`
  return isError ? splice`${members},"isError":true` : members
}

export function sizeOfResult({ content, structured, meta, others }: ToolResult): number {
  return sizeOf(content) + (structured?.length ?? 0) + (meta?.length ?? 0) + (others?.length ?? 0)
}
