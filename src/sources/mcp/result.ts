// A tool's result as its server wrote it, and cut down where an operator or an agent asks for that.
import { metaToPass } from '../../core/features.ts'
import type { ToolResult } from '../../core/result.ts'
import type { Uris } from '../../core/uris.ts'
import { type Member, parseWire } from '../../json/members.ts'
import { scanJson } from '../../json/scan.ts'
import { joined, sizeOf, splice } from '../../json/splice.ts'
import { arrayOf, type JsonObject, objectOf, parseJson } from '../../json/value.ts'
import { toWire, type Wire, wireToBytes } from '../../json/wire.ts'
import type { Shaping } from '../openapi/result/reshape.ts'
import type { ResultOptions } from '../openapi/result/result.ts'
import { toResult } from '../openapi/result/schedule.ts'

const NO_CONTENT = '[]' as Wire
const MAX_DEPTH = 1000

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

interface Data {
  type: string
  body: Buffer
}

const JSON_TYPE = 'application/json'

/** What a select starts from: the structured content, else the text, as JSON if that is what it holds. */
function dataOf(structured: Wire | undefined, texts: string[]): Data {
  if (structured) return { type: JSON_TYPE, body: wireToBytes(structured) }
  const body = Buffer.from(texts.join('\n'))
  return { type: /^\s*[[{]/.test(texts[0] ?? '') ? JSON_TYPE : 'text/plain; charset=utf-8', body }
}

/** Whether the texts only repeat the structured content or parts of it, as most servers' do. */
function isRepeatedIn(structured: Wire, texts: string[]): boolean {
  const json = toWire(parseWire(structured))
  let from = 0
  return texts.every((text) => {
    const bytes = Buffer.from(text)
    const isJson = !scanJson(bytes, MAX_DEPTH).fault
    const at = isJson ? json.indexOf(toWire(parseJson(bytes, MAX_DEPTH)), from) : -1
    from = at >= 0 ? at : json.indexOf(toWire(text), from)
    return from >= 0
  })
}

/** Where the data alone would leave something out: every part of a result that an agent reads, each under a key. */
function partsOf(structured: Wire | undefined, texts: string[], resources: unknown[]): Data | undefined {
  const hasOwnText = texts.length > 0 && !(structured && isRepeatedIn(structured, texts))
  if (resources.length === 0 && !(structured && hasOwnText)) return undefined
  const parts = toWire({
    text: hasOwnText ? texts.join('\n') : undefined,
    resources: resources.length > 0 ? resources : undefined,
    structuredContent: structured && parseWire(structured),
  })
  return { type: JSON_TYPE, body: wireToBytes(parts) }
}

/** A result that needs no cutting stays whole. Any other becomes the envelope that a REST call gives. */
export async function shapedResult(whole: ToolResult, options: ResultOptions, shaping: Shaping): Promise<ToolResult> {
  const { content, isError } = whole
  // Some servers write null for a member that they leave out.
  const structured = whole.structured === 'null' ? undefined : whole.structured
  const { select, fixedSelect, maxSize = Infinity } = shaping
  const isSelected = fixedSelect !== undefined || (select !== undefined && !isError)
  if (!isSelected && Math.max(sizeOf(content), structured?.length ?? 0) <= maxSize) return whole

  const texts: string[] = []
  const resources: JsonObject[] = []
  const binary: JsonObject[] = []
  for (const block of arrayOf(parseWire(joined(content))).map(objectOf)) {
    const resource = objectOf(block.resource)
    if (typeof block.text === 'string') texts.push(block.text)
    else if (typeof resource.text === 'string') resources.push(resource)
    else binary.push(block)
  }
  const textLength = [...texts, ...resources.map(({ text }) => text)].join('').length
  if (!isSelected && textLength <= maxSize && (!structured || wireToBytes(structured).toString().length <= maxSize))
    return whole

  const parts = isSelected ? undefined : partsOf(structured, texts, resources)
  const { type, body } = parts ?? dataOf(structured, texts)
  const [status, statusText] = isError ? [500, 'The tool failed'] : [200, 'OK']
  const reply = { status, statusText, headers: { 'content-type': type }, body }
  // A select on another call would start from the data, and not from these parts.
  const shaped = await toResult(reply, options, parts ? { ...shaping, advice: 'none' } : shaping)
  // An operator's select may be there to hide something, which could stand in any other block or member.
  if (isSelected) return { ...shaped, status: undefined }
  const all =
    binary.length > 0
      ? splice`${joined(shaped.content).slice(0, -1) as Wire},${toWire(binary).slice(1) as Wire}`
      : shaped.content
  return { ...shaped, content: all, status: undefined, meta: whole.meta, others: whole.others }
}
