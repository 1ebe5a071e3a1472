import type { HttpReply } from '../../../base/http.ts'
import { lazy } from '../../../base/lazy.ts'
import { structuredResult, type ToolResult } from '../../../core/result.ts'
import { escapeWire, toWire, type Wire } from '../../../json/wire.ts'
import type { Validator } from '../schema/validator.ts'
import { compactJson, decodedValue, exactValue, type JsonBody, readBody } from './body.ts'
import { type Envelope, envelopeOf, envelopeResult, openingOf } from './envelope.ts'
import { pagingHeaders } from './headers.ts'
import { compileRepair, withExactNumbers } from './repair.ts'
import { reshape, type Shaping } from './reshape.ts'

export interface ResultOptions {
  isReadOnly: boolean
  maxJsonDepth: number
}

export type ToResult = (reply: HttpReply) => ToolResult

const SUCCEEDED = 'The request succeeded and should not be repeated.'

function isSuccess({ status }: HttpReply): boolean {
  return status >= 200 && status < 300
}

/** The result of a tool that has no output schema. */
export function enveloped(
  reply: HttpReply,
  { isReadOnly, maxJsonDepth }: ResultOptions,
  shaping?: Shaping,
): ToolResult {
  const expectsJson = shaping?.fixedSelect !== undefined
  const body = readBody(reply, { maxJsonDepth, expectsJson, readsText: expectsJson || shaping?.select !== undefined })
  const isError = reply.status >= (isReadOnly ? 400 : 300) || body.kind === 'too-deep'
  const whole = (): Envelope => envelopeOf(body, maxJsonDepth)
  const maxSize = shaping?.maxSize && shaping.maxSize - openingOf(reply).length - '}'.length
  const envelope = shaping
    ? reshape(body, whole, isSuccess(reply) ? { ...shaping, maxSize } : { maxSize, advice: 'none' })
    : whole()
  if (isError && isSuccess(reply)) envelope.note = `${SUCCEEDED} ${envelope.note}`
  return envelopeResult(reply, envelope, isError)
}

/** The results of a tool that has an output schema: structured when the client will accept that, else an error. */
export function compileStructured(validator: Validator, options: ResultOptions): ToResult {
  const { maxJsonDepth } = options
  const repair = lazy(() => compileRepair(validator))
  const reading = { maxJsonDepth, expectsJson: true, readsText: validator.readsText }

  function mend(body: JsonBody): { json: Wire } | { violation: string } {
    const value = decodedValue(body)
    let mended = value
    try {
      mended = repair()(value)
    } catch (error) {
      if (!(error instanceof RangeError)) throw error
    }
    const violation = validator.violationOf(mended)
    if (violation !== undefined) return { violation }
    return { json: toWire(body.hasLongNumber ? withExactNumbers(mended, exactValue(body)) : mended) }
  }

  return (reply) => {
    if (!isSuccess(reply)) return { ...enveloped(reply, options), isError: true }
    const body = readBody(reply, reading)
    const headers = pagingHeaders(reply.headers)
    const paging = headers && toWire({ headers })
    if (body.kind === 'json' && validator.violationOf(body.value) === undefined) {
      return structuredResult(compactJson(body), body.escaped, reply.status, paging)
    }
    const outcome = body.kind === 'json' ? mend(body) : { violation: 'the body is not a JSON object' }
    if ('json' in outcome) return structuredResult(outcome.json, escapeWire(outcome.json), reply.status, paging)
    const envelope = envelopeOf(body, maxJsonDepth)
    const reason = envelope.note ?? `Its answer differs from the tool's output schema: ${outcome.violation}.`
    return envelopeResult(reply, { ...envelope, note: `${SUCCEEDED} ${reason}` }, true)
  }
}
