import type { HttpReply } from '../base/http.ts'
import { lazy } from '../base/lazy.ts'
import { toWire, type Wire } from '../base/wire.ts'
import type { Validator } from '../schema/validator.ts'
import { exactValue, type JsonBody, readBody } from './body.ts'
import { envelopeOf, envelopeResult, openingOf } from './envelope.ts'
import { pagingHeaders } from './headers.ts'
import { compileRepair, withExactNumbers } from './repair.ts'
import { reshape, type Shaping } from './reshape.ts'
import { structuredResult, type ToolResult } from './tool-result.ts'

export interface ResultOptions {
  isReadOnly: boolean
  maxJsonDepth: number
}

export type ToResult = (reply: HttpReply) => ToolResult

function isSuccess({ status }: HttpReply): boolean {
  return status >= 200 && status < 300
}

/** The result of a tool that has no output schema. */
export function enveloped(
  reply: HttpReply,
  { isReadOnly, maxJsonDepth }: ResultOptions,
  shaping?: Shaping,
): ToolResult {
  const body = readBody(reply, maxJsonDepth, shaping?.fixedSelect !== undefined)
  const isError = reply.status >= (isReadOnly ? 400 : 300) || body.kind === 'too-deep'
  const whole = (): ReturnType<typeof envelopeOf> => envelopeOf(body, maxJsonDepth)
  const maxSize = shaping?.maxSize && shaping.maxSize - openingOf(reply).length - '}'.length
  const envelope = shaping ? reshape(body, whole, isSuccess(reply) ? { ...shaping, maxSize } : { maxSize }) : whole()
  if (isError && isSuccess(reply)) envelope.note = `${SUCCEEDED} ${envelope.note}`
  return envelopeResult(reply, envelope, isError)
}

const SUCCEEDED = 'The request succeeded and should not be repeated.'

/** The results of a tool that has an output schema: structured when the client will accept that, else an error. */
export function compileStructured(validator: Validator, { maxJsonDepth }: ResultOptions): ToResult {
  const repair = lazy(() => compileRepair(validator))

  function conform(body: JsonBody): { json: Wire } | { violation: string } {
    const violation = validator.violationOf(body.value)
    if (violation === undefined) return { json: body.wire }
    let mended: unknown
    try {
      mended = repair()(body.value)
    } catch (error) {
      if (error instanceof RangeError) return { violation }
      throw error
    }
    const remaining = mended === body.value ? violation : validator.violationOf(mended)
    if (remaining !== undefined) return { violation: remaining }
    return { json: toWire(body.hasLongNumber ? withExactNumbers(mended, exactValue(body)) : mended) }
  }

  return (reply) => {
    const body = readBody(reply, maxJsonDepth, isSuccess(reply))
    if (!isSuccess(reply)) return envelopeResult(reply, envelopeOf(body, maxJsonDepth), true)
    const outcome = body.kind === 'json' ? conform(body) : { violation: 'the body is not a JSON object' }
    if ('json' in outcome) {
      const headers = pagingHeaders(reply.headers)
      return structuredResult(outcome.json, reply.status, headers && toWire({ headers }))
    }
    const envelope = envelopeOf(body, maxJsonDepth)
    const reason = envelope.note ?? `Its answer differs from the tool's output schema: ${outcome.violation}.`
    return envelopeResult(reply, { ...envelope, note: `${SUCCEEDED} ${reason}` }, true)
  }
}
