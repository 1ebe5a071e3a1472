import { type HttpReply, headerOf } from '../../../base/http.ts'
import { remember } from '../../../base/lazy.ts'
import { isJsonType } from '../../../base/media-type.ts'
import { clip } from '../../../base/text.ts'
import { structuredResult, type ToolResult } from '../../../core/result.ts'
import { isJsonSeries, isStreamType } from '../../../http-client/events.ts'
import type { JsonFault } from '../../../json/scan.ts'
import { TooHeavy } from '../../../json/select/budget.ts'
import { ANYTHING, compileShape, type Shape, type ShapeSchema } from '../../../json/shape.ts'
import type { JsonObject } from '../../../json/value.ts'
import { toWire, type Wire, wire, wireToBytes } from '../../../json/wire.ts'
import { HTTP_KEY } from '../schema/output.ts'
import { exactValue, type JsonBody, type Reading, readJson, readReplyBody } from './body.ts'
import { type Envelope, envelopeOf, envelopeResult, joinNotes, maskingNote, openingOf } from './envelope.ts'
import { pagingHeaders } from './headers.ts'
import { reshape, reshapeFailure, type Shaping } from './reshape.ts'

/** How one tool's replies become results. */
export interface ResultOptions {
  isReadOnly: boolean
  maxJsonDepth: number
  /** Without one, every result is the envelope. */
  outputSchema?: ShapeSchema
  isStrict?: boolean
}

/** The most that may be done on this thread. Work past it throws `TooHeavy`. */
export interface WorkLimit {
  /** Of a body that is parsed or printed, and not just copied. */
  size: number
  steps: number
}

const OWN_KEY_MOVED = `The body has a key "${HTTP_KEY}" of its own, which structuredContent holds in ${HTTP_KEY}.data.`

const REMEDY = 'The body is in data. The operator can set output_schema: off for this tool.'

const shapes = new WeakMap<ShapeSchema, Shape>()

function isSuccess({ status }: HttpReply): boolean {
  return status >= 200 && status < 300
}

function isStream(reply: HttpReply): boolean {
  return isSuccess(reply) && (reply.cutOff !== undefined || isStreamType(reply.headers))
}

/** Some APIs put errors in a 200, so this claims no success. */
export function answeredNote({ status }: HttpReply, { isReadOnly }: ResultOptions, reason = ''): string {
  const caution = isReadOnly ? '' : ', so the request may have taken effect; check before you repeat it'
  return `The backend answered ${status}${caution}. ${reason}`
}

function assertLight(reply: HttpReply, limit: WorkLimit): void {
  if (reply.body.length > limit.size) throw new TooHeavy()
}

function enveloped(
  reply: HttpReply,
  options: ResultOptions,
  shaping: Shaping | undefined,
  limit: WorkLimit,
): ToolResult {
  const { isReadOnly, maxJsonDepth } = options
  if (shaping) assertLight(reply, limit)
  const expectsJson = shaping?.fixedSelect !== undefined
  const selects = expectsJson || shaping?.select !== undefined
  const body = readReplyBody(reply, { maxJsonDepth, expectsJson, isStream: selects && isStream(reply) })
  if (body.kind === 'text') assertLight(reply, limit)
  const isError = reply.status >= (isReadOnly ? 400 : 300) || body.kind === 'too-deep'
  const whole = (): Envelope => envelopeOf(body, maxJsonDepth)
  const maxSize = shaping?.maxSize && shaping.maxSize - openingOf(reply).length - '}'.length
  const cutDown = isSuccess(reply) ? reshape : reshapeFailure
  const envelope = shaping ? cutDown(body, whole, { ...shaping, maxSize, stepLimit: limit.steps }) : whole()
  const schema = shaping?.isDirect ? options.outputSchema : undefined
  if (schema && !envelope.isShortened) return structured(reply, schema, options, limit)
  // A strict output schema has no place for the envelope, so only an error may go without structured content.
  const isRefused = isError || Boolean(schema && options.isStrict)
  if (isRefused && isSuccess(reply)) envelope.note = answeredNote(reply, options, envelope.note)
  return envelopeResult(reply, envelope, isRefused, schema && !options.isStrict)
}

/** The body, and beside it what the agent needs of the rest. `own` is the value of the body's own `_http`. */
function bodyResult(reply: HttpReply, json: Wire, escaped: Wire, own?: JsonObject): ToolResult {
  const headers = pagingHeaders(reply.headers)
  const masking = maskingNote(reply, headers)
  if (!headers && !masking && !own) return structuredResult(json, escaped, reply.status)
  const http = toWire({ note: joinNotes(own && OWN_KEY_MOVED, masking), headers, data: own })
  const opening = (json === '{}' ? '{' : `${json.slice(0, -1)},`) as Wire
  const afterword = headers || masking ? toWire({ note: masking, headers }) : undefined
  return structuredResult(wire`${opening}"_http":${http}}`, escaped, reply.status, afterword)
}

/** Takes a body's own `_http` out of the way of ours. The text block keeps the body as it came. */
function withOwnKeyMoved(reply: HttpReply, body: JsonBody, reading: Reading): ToolResult | JsonFault {
  const { [HTTP_KEY]: own, ...rest } = exactValue(body) as JsonObject
  const json = toWire(rest)
  const { mismatch } = readJson(wireToBytes(json), reading) as JsonBody
  return mismatch ?? bodyResult(reply, json, body.escaped, { [HTTP_KEY]: own })
}

function describeMismatch({ path, problem }: JsonFault): string {
  const place = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('')
  return `${clip(place.replace(/^\./, ''), 200) || 'the body'} ${problem}`
}

function asksForOtherType({ accept, headers }: HttpReply): boolean {
  if (!accept || isJsonType(headerOf(headers, 'content-type') ?? '')) return false
  return !accept.split(',').some((type) => isJsonType(type) || /(\*|application)\/\*/.test(type))
}

function structured(reply: HttpReply, schema: ShapeSchema, options: ResultOptions, limit: WorkLimit): ToolResult {
  const { maxJsonDepth, isStrict } = options
  const expectsJson = isSuccess(reply) && !isStream(reply) && !asksForOtherType(reply)
  const shape = expectsJson ? remember(shapes, schema, () => compileShape(schema, HTTP_KEY)) : ANYTHING
  const reading = { maxJsonDepth, expectsJson, shape }
  const body = readReplyBody(reply, reading)
  let difference = 'the body is not a JSON object'
  if (expectsJson && body.kind === 'json') {
    if (!body.mismatch) return bodyResult(reply, body.compact as Wire, body.escaped)
    const hasOwnKey = body.mismatch.path[0] === HTTP_KEY
    if (hasOwnKey) assertLight(reply, limit)
    const outcome = hasOwnKey ? withOwnKeyMoved(reply, body, reading) : body.mismatch
    if ('content' in outcome) return outcome
    difference = describeMismatch(outcome)
  }
  if (body.kind === 'text') assertLight(reply, limit)
  const envelope = envelopeOf(body, maxJsonDepth)
  if (!isSuccess(reply)) return envelopeResult(reply, envelope, true, !isStrict)
  const isOtherAnswer = !expectsJson || body.kind === 'empty' || (body.kind === 'text' && isJsonSeries(reply.body))
  if (isOtherAnswer && !isStrict && body.kind !== 'too-deep') return envelopeResult(reply, envelope, false, true)
  const reason = envelope.note ?? `Its answer differs from the tool's output schema: ${difference}. ${REMEDY}`
  return envelopeResult(reply, { ...envelope, note: answeredNote(reply, options, reason) }, true, !isStrict)
}

/** With `shaping` the result is the envelope, unless the call is direct and nothing was cut. */
export function resultOf(
  reply: HttpReply,
  options: ResultOptions,
  shaping: Shaping | undefined,
  limit: WorkLimit,
): ToolResult {
  const schema = shaping ? undefined : options.outputSchema
  return schema ? structured(reply, schema, options, limit) : enveloped(reply, options, shaping, limit)
}
