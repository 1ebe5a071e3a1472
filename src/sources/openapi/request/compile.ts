import { FerruleError } from '../../../base/error.ts'
import type { HttpRequest, Supplied } from '../../../base/http.ts'
import { remember } from '../../../base/lazy.ts'
import { waitForSlice } from '../../../base/pace.ts'
import { isObject, type JsonObject, ownValue } from '../../../json/value.ts'
import type { CheckRoute } from '../route-guard.ts'
import type { Schemas } from '../schema/schemas.ts'
import { Effort } from '../schema/validation/effort.ts'
import {
  ACCEPT_ARGUMENT,
  BODY_ARGUMENT,
  CONTENT_TYPE_ARGUMENT,
  isWildcard,
  MisnamedArgument,
  UNCHECKED_ARGUMENT,
} from './argument.ts'
import type { BodyChoice } from './body-choice.ts'
import { findType } from './body-format.ts'
import { compileBodyWriter, type Draft } from './body-writer.ts'
import { fromJsonText } from './coerce.ts'
import { compileHead } from './head.ts'
import { type CallOptions, compileCallOptions, mustBeOneOf, ownKeysOf } from './own-arguments.ts'
import { refuseMethodInBody } from './reserved.ts'
import type { Signature } from './signature.ts'
import { deniedError, readUnchecked, undeclaredChoice, withRemedy } from './unchecked.ts'
import { compileValidation, type Validate } from './validate.ts'

interface RequestOptions {
  supplied: Supplied
  emptyBody: 'none' | 'json'
  maxJsonDepth: number
  allowsUnchecked: boolean
  checkRoute?: CheckRoute
}

export interface PreparedRequest {
  /** The arguments as they are sent: after coercion, with defaults and the media types that were picked. */
  args: JsonObject
  request: HttpRequest
}

/** It sees the arguments and nothing else, so no part of the JSON-RPC message can reach a backend. */
export type ToRequest = (given: JsonObject) => PreparedRequest | Promise<PreparedRequest>

/** After more steps than this, the rest of the work waits for a later turn of the event loop. */
const STEPS_IN_ONE_TURN = 300_000

export function compileRequest(signature: Signature, schemas: Schemas, options: RequestOptions): ToRequest {
  const { operation, body } = signature
  const { supplied, maxJsonDepth: maxDepth, allowsUnchecked } = options
  const { flattener } = schemas
  const ownKeys = ownKeysOf(signature)
  const readOptions = compileCallOptions(signature, supplied)
  const writeHead = compileHead(signature, flattener, options)
  const bodyWriter = compileBodyWriter(signature, supplied, options.emptyBody)
  const declaredTypes = body?.all.map(({ type }) => type) ?? []
  const mayPickMultipart = body && body.listed.length > 1 && body.listed.some(({ kind }) => kind === 'multipart')
  const isOpenRoute = isWildcard(operation.path)
  const validations = new Map<BodyChoice | undefined, Validate>()
  const declaredFields = new Map<BodyChoice, ReadonlyMap<string, unknown>>()

  /** Most forms admit any field, so where operations are restricted `_method` would be a way to another one. */
  function mayOverrideMethod({ kind }: BodyChoice): boolean {
    return isOpenRoute || (!allowsUnchecked && operation.method === 'POST' && (kind === 'form' || kind === 'multipart'))
  }

  /** A file that picks multipart may be inside JSON text, so that is read first. */
  function withBodyParsed(given: JsonObject, effort: Effort): JsonObject {
    const text = ownValue(given, BODY_ARGUMENT)
    const value = typeof text === 'string' && /^\s*\{/.test(text) && fromJsonText(text, maxDepth, effort)
    return isObject(value) ? { ...given, [BODY_ARGUMENT]: value } : given
  }

  function declaredChoice(given: JsonObject, { contentType }: CallOptions, effort: Effort): BodyChoice | undefined {
    if (contentType === undefined) return body?.pick(ownValue(given, BODY_ARGUMENT), effort)
    const declared = findType(contentType, declaredTypes)
    return body?.all.find(({ type }) => type === declared)
  }

  function draftChecked(given: JsonObject, call: CallOptions, effort: Effort): Draft {
    const choice = declaredChoice(given, call, effort)
    if (call.contentType !== undefined && !choice) throw mustBeOneOf(CONTENT_TYPE_ARGUMENT, declaredTypes)
    const args = remember(validations, choice, () =>
      compileValidation(signature, schemas, { format: choice?.format(), ownKeys, maxDepth }),
    )(given, effort)
    if (choice && mayOverrideMethod(choice)) {
      const declared = remember(declaredFields, choice, () => flattener.propertiesOf(choice.media.schema))
      refuseMethodInBody(args[BODY_ARGUMENT], choice, effort, declared)
    }
    return { args, choice, request: writeHead(args, effort) }
  }

  function draftUnchecked(given: JsonObject, call: CallOptions, effort: Effort): Draft {
    const choice = declaredChoice(given, call, effort) ?? undeclaredChoice(flattener, call.contentType)
    const { args, undeclared } = readUnchecked(given, signature, choice, { flattener, maxDepth, effort })
    return { args, choice, request: writeHead(args, effort, undeclared) }
  }

  /** Drafts the refused call again, unchecked, so that `_unchecked` is offered only where it would help. */
  function refuse(error: FerruleError, given: JsonObject, call: CallOptions): never {
    try {
      draftUnchecked(given, call, new Effort())
    } catch {
      throw error
    }
    throw withRemedy(error, allowsUnchecked)
  }

  function finish(draft: Draft, { contentType, accept, isUnchecked }: CallOptions): PreparedRequest {
    bodyWriter.write(draft, contentType)
    const { args, request } = draft
    if (accept !== undefined) args[ACCEPT_ARGUMENT] = request.headers.accept = accept
    if (isUnchecked) args[UNCHECKED_ARGUMENT] = true
    return { args, request }
  }

  function paced<T>({ steps }: Effort, rest: () => T): T | Promise<T> {
    return steps > STEPS_IN_ONE_TURN ? waitForSlice(signature).then(rest) : rest()
  }

  return (sent) => {
    const call = readOptions(sent)
    if (call.isUnchecked && !allowsUnchecked) throw deniedError()
    const effort = new Effort()
    const isPicked = call.contentType === undefined
    const given = isPicked && mayPickMultipart ? withBodyParsed(sent, effort) : sent
    let draft: Draft
    try {
      draft = call.isUnchecked ? draftUnchecked(given, call, effort) : draftChecked(given, call, effort)
    } catch (error) {
      const mayBeLifted = !call.isUnchecked && ownKeys.includes(UNCHECKED_ARGUMENT)
      if (!mayBeLifted || !(error instanceof FerruleError) || error instanceof MisnamedArgument) throw error
      return paced(effort, () => refuse(error, given, call))
    }
    if (isPicked) bodyWriter.checkPick(draft, effort)
    return paced(effort, () => finish(draft, call))
  }
}
