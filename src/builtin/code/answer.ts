import { STATUS_CODES } from 'node:http'
import { clip } from '../../base/text.ts'
import { scanJson } from '../../json/scan.ts'
import { type JsonObject, objectOf } from '../../json/value.ts'
import { type Wire, wireToBytes } from '../../json/wire.ts'
import type { Answer } from './guest.ts'
import type { InnerReply } from './protocol.ts'

const LONGEST_MESSAGE = 1000
const MAX_DEPTH = 1000

const decode = (json: Wire): string => wireToBytes(json).toString()

/** Joins JSON texts without parsing them, which would round their long integers. */
function answerOf(key: 'envelope' | 'data', json: string, failure?: Answer['failure']): string {
  return `{"failure":${JSON.stringify(failure ?? null)},"${key}":${json}}`
}

function failed(name: string, reason: string, rest?: object): Answer['failure'] {
  return { message: `${name}: ${clip(reason, LONGEST_MESSAGE)}`, ...rest }
}

/** The envelope with its binary body, which came in a block of its own, as its data. */
function withAttachment(envelope: string, block: JsonObject): string {
  const { mimeType, data, blob } = { ...block, ...objectOf(block.resource) } as JsonObject
  return JSON.stringify({ ...JSON.parse(envelope), data: { mimeType, base64: data ?? blob } })
}

/** A call's reply as the JSON of an `Answer`. */
export function answerTo(name: string, reply: InnerReply, isRaw: boolean): string {
  if ('refusal' in reply) {
    return answerOf('data', 'null', failed(name, reply.refusal, { retryAfterSeconds: reply.retryAfterSeconds }))
  }
  const { isError, status = isError ? 500 : 200 } = reply
  const content = decode(reply.content)
  const blocks: JsonObject[] = JSON.parse(content)
  const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n')

  if (reply.envelope) {
    const envelope = blocks[1] ? withAttachment(text, blocks[1]) : text
    if (isRaw || !(isError || reply.envelope.isPartial || status >= 300)) return answerOf('envelope', envelope)
    const note = text.startsWith('{"note"') ? ` ${JSON.parse(text).note}` : ''
    const reason = `The backend answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.${note}`
    return answerOf('envelope', envelope, failed(name, reason, { status }))
  }

  const structured = reply.structured && decode(reply.structured)
  if (isError) return answerOf('data', structured ?? 'null', failed(name, text || 'The tool failed.'))
  if (isRaw) return answerOf('data', `{"content":${content}${structured ? `,"structuredContent":${structured}` : ''}}`)
  if (structured && structured !== 'null') return answerOf('data', structured)
  if (blocks.some((block) => block.type !== 'text')) return answerOf('data', content)
  return answerOf('data', scanJson(Buffer.from(text), MAX_DEPTH).fault ? JSON.stringify(text) : text)
}
