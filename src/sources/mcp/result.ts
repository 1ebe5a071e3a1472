// A tool's result as its server wrote it, and cut down where an operator or an agent asks for that.
import { metaToPass } from '../../core/features.ts'
import type { ToolResult } from '../../core/result.ts'
import type { Uris } from '../../core/uris.ts'
import { type Member, parseWire } from '../../json/members.ts'
import { joined, sizeOf, splice } from '../../json/splice.ts'
import { arrayOf, objectOf, stringOf } from '../../json/value.ts'
import { toWire, type Wire, wireToBytes } from '../../json/wire.ts'
import type { Shaping } from '../openapi/result/reshape.ts'
import type { ResultOptions } from '../openapi/result/result.ts'
import { toResult } from '../openapi/result/schedule.ts'

const NO_CONTENT = '[]' as Wire

export function wholeResult(members: readonly Member[], api: string, uris: Uris): ToolResult {
  const result: ToolResult = {
    content: NO_CONTENT,
    structured: undefined,
    isError: false,
    status: undefined,
    others: undefined,
    meta: undefined,
  }
  for (const { key, value, whole } of members) {
    if (key === 'content') result.content = value[0] === '[' ? uris.rewriteWire(api, value) : NO_CONTENT
    else if (key === 'structuredContent') result.structured = value
    else if (key === '_meta') result.meta = metaToPass(uris.rewriteWire(api, value))
    else if (key === 'isError' && value === 'true') result.isError = true
    else if (key !== 'resultType') result.others = (result.others ? `${result.others},${whole}` : whole) as Wire
  }
  return result
}

/** What a select starts from: the structured content, else the text, as JSON if that is what it holds. */
function dataOf(structured: Wire | undefined, texts: string[]): { type: string; body: Buffer } {
  if (structured) return { type: 'application/json', body: wireToBytes(structured) }
  const body = Buffer.from(texts.join('\n'))
  return { type: /^\s*[[{]/.test(texts[0] ?? '') ? 'application/json' : 'text/plain; charset=utf-8', body }
}

/** A result that needs no cutting stays whole. Any other becomes the envelope that a REST call gives. */
export async function shapedResult(whole: ToolResult, options: ResultOptions, shaping: Shaping): Promise<ToolResult> {
  const { content, structured, isError } = whole
  const { select, fixedSelect, maxSize = Infinity } = shaping
  const isSelected = fixedSelect !== undefined || (select !== undefined && !isError)
  if (!isSelected && Math.max(sizeOf(content), structured?.length ?? 0) <= maxSize) return whole
  const blocks = arrayOf(parseWire(joined(content))).map(objectOf)
  const texts = blocks.flatMap(({ text }) => stringOf(text) ?? [])
  const { type, body } = dataOf(structured, texts)
  if (!isSelected && Math.max(body.length, texts.join('').length) <= maxSize) return whole
  const [status, statusText] = isError ? [500, 'The tool failed'] : [200, 'OK']
  const shaped = await toResult({ status, statusText, headers: { 'content-type': type }, body }, options, shaping)
  // An operator's select may be there to hide something, which could stand in any block.
  const others = isSelected ? [] : blocks.filter(({ text }) => typeof text !== 'string')
  const all =
    others.length > 0
      ? splice`${joined(shaped.content).slice(0, -1) as Wire},${toWire(others).slice(1) as Wire}`
      : shaped.content
  return { ...shaped, content: all, status: undefined }
}
