import { FerruleError } from '../../../base/error.ts'
import type { HttpRequest, Supplied } from '../../../base/http.ts'
import { lazy, remember } from '../../../base/lazy.ts'
import { JSON_TYPE } from '../../../base/media-type.ts'
import { waitForSlice } from '../../../base/pace.ts'
import { type JsonObject, ownValue } from '../../../json/value.ts'
import type { Schemas } from '../schema/schemas.ts'
import { Effort } from '../schema/validation/effort.ts'
import { compileValidator } from '../schema/validation/validator.ts'
import { ACCEPT_ARGUMENT, BODY_ARGUMENT, CONTENT_TYPE_ARGUMENT, isWildcard, UNCHECKED_ARGUMENT } from './argument.ts'
import type { BodyChoice } from './body-choice.ts'
import { findType } from './body-format.ts'
import { compileHead } from './head.ts'
import { type CallOptions, compileCallOptions, mustBeOneOf, ownKeysOf } from './own-arguments.ts'
import { holdsList, MERGE_PATCH, STRATEGIC_MERGE_PATCH } from './patch.ts'
import { badArgument, MisnamedArgument } from './refusal.ts'
import { refuseMethodInBody } from './reserved.ts'
import type { Signature } from './signature.ts'
import { deniedError, readUnchecked, undeclaredChoice, withRemedy } from './unchecked.ts'
import { compileValidation, type Validate } from './validate.ts'

interface RequestOptions {
  supplied: Supplied
  /** What a POST, PUT or PATCH without a declared body sends. */
  emptyBody: 'none' | 'json'
  maxJsonDepth: number
  allowsUnchecked: boolean
  /** Throws for a path that belongs to another operation. */
  checkRoute?(path: string): void
}

export interface PreparedRequest {
  /** The arguments as they are sent: after coercion, with defaults and the media types that were picked. */
  args: JsonObject
  request: HttpRequest
}

/** It sees the arguments and nothing else, so no part of the JSON-RPC message can reach a backend. */
export type ToRequest = (given: JsonObject) => PreparedRequest | Promise<PreparedRequest>

/** Arguments that took more steps to check have their body written in a later turn of the event loop. */
const STEPS_IN_ONE_TURN = 300_000

/** A request whose body is yet to be written. */
interface Draft extends PreparedRequest {
  choice: BodyChoice | undefined
}

/** Whether a POST that is given no body sends `{}`, which many backends want in the place of none. */
function takesEmptyObject({ operation, body, schemaWith }: Signature): boolean {
  const preferred = body?.listed[0]
  if (operation.method !== 'POST' || preferred?.kind !== 'json' || operation.body?.required) return false
  const check = compileValidator({ ...schemaWith(preferred.format().schema), required: [] })
  return check({ [BODY_ARGUMENT]: {} }, new Effort()) === undefined
}

/** A merge patch replaces a list whole, and a strategic one merges it. A guess could lose items. */
function refuseAmbiguousPatch({ body }: Signature, choice: BodyChoice, value: unknown): void {
  const strategic = choice.patch === MERGE_PATCH && body?.listed.find(({ patch }) => patch === STRATEGIC_MERGE_PATCH)
  if (!strategic || !holdsList(value)) return
  const choices = `"${strategic.type}" to merge its items, or "${choice.type}" to replace it whole`
  throw badArgument(BODY_ARGUMENT, `holds a list, so set ${CONTENT_TYPE_ARGUMENT}: ${choices}`)
}

export function compileRequest(signature: Signature, schemas: Schemas, options: RequestOptions): ToRequest {
  const { operation, body } = signature
  const { supplied, maxJsonDepth: maxDepth, allowsUnchecked, checkRoute } = options
  const { flattener } = schemas
  const ownKeys = ownKeysOf(signature)
  const readOptions = compileCallOptions(signature, supplied)
  const writeHead = compileHead(signature, flattener, supplied)
  const declaredTypes = body?.all.map(({ type }) => type) ?? []
  const namesType = ownKeys.includes(CONTENT_TYPE_ARGUMENT) && (body?.listed.length ?? 0) > 1
  const isOpenRoute = isWildcard(operation.path)
  const validations = new Map<BodyChoice | undefined, Validate>()
  const isEmptyObjectSent = lazy(() => takesEmptyObject(signature))
  const sendsEmptyJson = !body && options.emptyBody === 'json' && /^(POST|PUT|PATCH)$/.test(operation.method)

  function declaredChoice(given: JsonObject, contentType: string | undefined): BodyChoice | undefined {
    if (contentType === undefined) return body?.pick(ownValue(given, BODY_ARGUMENT), maxDepth)
    const declared = findType(contentType, declaredTypes)
    return body?.all.find(({ type }) => type === declared)
  }

  function draft(args: JsonObject, choice: BodyChoice | undefined, undeclared?: JsonObject): Draft {
    const request = writeHead(args, undeclared)
    checkRoute?.(request.path)
    return { args, request, choice }
  }

  function draftUnchecked(given: JsonObject, { contentType }: CallOptions, effort: Effort): Draft {
    const choice = declaredChoice(given, contentType) ?? undeclaredChoice(flattener, contentType)
    const { args, undeclared } = readUnchecked(given, signature, choice, { flattener, maxDepth, effort })
    return draft(args, choice, undeclared)
  }

  function draftChecked(given: JsonObject, { contentType }: CallOptions, effort: Effort): Draft {
    const choice = declaredChoice(given, contentType)
    if (contentType !== undefined && !choice) throw mustBeOneOf(CONTENT_TYPE_ARGUMENT, declaredTypes)
    const validate =
      validations.get(choice) ??
      remember(validations, choice, () =>
        compileValidation(signature, schemas, { format: choice?.format(), ownKeys, maxDepth }),
      )
    const args = validate(given, effort)
    if (isOpenRoute && choice) refuseMethodInBody(args[BODY_ARGUMENT], choice)
    return draft(args, choice)
  }

  /** Whether sending a refused call unchecked is a remedy is found by trying, so that none is offered in vain. */
  function draftOrAdvise(given: JsonObject, call: CallOptions, effort: Effort): Draft {
    try {
      return draftChecked(given, call, effort)
    } catch (error) {
      const mayBeLifted = error instanceof FerruleError && !(error instanceof MisnamedArgument)
      if (!mayBeLifted || !ownKeys.includes(UNCHECKED_ARGUMENT)) throw error
      try {
        draftUnchecked(given, call, new Effort())
      } catch {
        throw error
      }
      throw withRemedy(error, allowsUnchecked)
    }
  }

  function writeBody({ args, request, choice }: Draft, { contentType }: CallOptions): void {
    if (!Object.hasOwn(args, BODY_ARGUMENT) && choice?.kind === 'json' && isEmptyObjectSent()) args[BODY_ARGUMENT] = {}
    if (choice && Object.hasOwn(args, BODY_ARGUMENT)) {
      if (contentType === undefined) refuseAmbiguousPatch(signature, choice, args[BODY_ARGUMENT])
      const { type, content } = choice.format().encode(args[BODY_ARGUMENT])
      request.headers['content-type'] = type
      request.body = content
    } else if (contentType !== undefined) request.headers['content-type'] = contentType
    else if (sendsEmptyJson) {
      request.headers['content-type'] = JSON_TYPE
      request.body = '{}'
    }
    const isNamed = contentType !== undefined || (namesType && request.body !== undefined)
    if (isNamed) args[CONTENT_TYPE_ARGUMENT] = choice?.type
  }

  function finish(drafted: Draft, call: CallOptions): PreparedRequest {
    writeBody(drafted, call)
    const { args, request } = drafted
    if (call.accept !== undefined) args[ACCEPT_ARGUMENT] = request.headers.accept = call.accept
    if (call.isUnchecked) args[UNCHECKED_ARGUMENT] = true
    return { args, request }
  }

  return (given) => {
    const call = readOptions(given)
    if (call.isUnchecked && !allowsUnchecked) throw deniedError()
    const effort = new Effort()
    const drafted = (call.isUnchecked ? draftUnchecked : draftOrAdvise)(given, call, effort)
    if (effort.steps <= STEPS_IN_ONE_TURN) return finish(drafted, call)
    return waitForSlice(signature).then(() => finish(drafted, call))
  }
}
