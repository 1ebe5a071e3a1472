import { quoteWire, toWire, type Wire, wire, wireArray } from '../base/wire.ts'

/** A tool's result, with its JSON already written. */
export interface ToolResult {
  /** The array of content blocks. */
  content: Wire
  structured: Wire | undefined
  isError: boolean
  /** The backend's status, where it gave one. */
  status: number | undefined
}

/** A text block that holds this JSON. */
export function jsonBlock(json: Wire): Wire {
  return wire`{"type":"text","text":${quoteWire(json)}}`
}

export function errorResult(text: string): ToolResult {
  return { content: toWire([{ type: 'text', text }]), structured: undefined, isError: true, status: undefined }
}

export function structuredResult(json: Wire, status?: number, afterword?: Wire): ToolResult {
  const content = afterword ? wireArray([jsonBlock(json), jsonBlock(afterword)]) : wire`[${jsonBlock(json)}]`
  return { content, structured: json, isError: false, status }
}
