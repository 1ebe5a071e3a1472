import { type HttpRequest, isHeaderValue, type Supplied } from '../../../base/http.ts'
import { lazy } from '../../../base/lazy.ts'
import { isJsonType, JSON_TYPE } from '../../../base/media-type.ts'
import type { JsonObject } from '../../../json/value.ts'
import type { Operation } from '../document/operation.ts'
import { type Schemas, successesOf } from '../schema/schemas.ts'
import { BODY_ARGUMENT } from './argument.ts'
import { contentWriter } from './body.ts'
import type { Body } from './body-format.ts'
import { compilePlace } from './parameters.ts'
import { compilePath } from './path.ts'
import { checkRepetition } from './repetition.ts'
import type { Signature } from './signature.ts'
import { compileValidation } from './validate.ts'

interface RequestOptions {
  supplied: Supplied
  /** What a POST, PUT or PATCH without a declared body sends. */
  emptyBody: 'none' | 'json'
  maxJsonDepth: number
}

/** It sees the arguments and nothing else, so no part of the JSON-RPC message can reach a backend. */
export type ToRequest = (args: JsonObject) => HttpRequest

/** Asks for JSON where a successful response offers it, else for whatever is declared. */
function acceptOf(operation: Operation): string {
  const successes = successesOf(operation)
  const offers = (successes.length > 0 ? successes : operation.responses).map(({ content }) =>
    content.map(({ type }) => type),
  )
  const types = offers.flatMap((offer) => (offer.some(isJsonType) ? offer.filter(isJsonType) : offer))
  return [...new Set(types.filter((type) => type.includes('/') && isHeaderValue(type)))].join(', ') || '*/*'
}

/** What is sent when the agent gives no body. */
function standInBody(
  { operation, body, inputSchema }: Signature,
  schemas: Schemas,
  options: RequestOptions,
): Body | undefined {
  if (!body) {
    const sendsJson = options.emptyBody === 'json' && /^(POST|PUT|PATCH)$/.test(operation.method)
    return sendsJson ? { type: JSON_TYPE, content: '{}' } : undefined
  }
  if (operation.method !== 'POST' || !body.isJson || operation.body?.required) return undefined
  const isValidBody = schemas.validator(inputSchema, 'input').at(['properties', BODY_ARGUMENT])
  return isValidBody({}) ? body.encode({}) : undefined
}

export function compileRequest(signature: Signature, schemas: Schemas, options: RequestOptions): ToRequest {
  const { operation, parameters, body } = signature
  const validate = compileValidation(signature, schemas, options.maxJsonDepth)
  const toPath = compilePath(operation.path, parameters)
  const places = parameters.flatMap((argument) => {
    const place = compilePlace(argument, options.supplied)
    return place ? [{ key: argument.key, place }] : []
  })
  const contents = parameters.flatMap(({ key, parameter: { content } }) =>
    content ? [{ key, write: contentWriter(content, schemas.flattener) }] : [],
  )
  const textKeys = [...parameters.map(({ key }) => key), ...(body?.isText ? [BODY_ARGUMENT] : [])]
  const accept = acceptOf(operation)
  const standIn = lazy(() => standInBody(signature, schemas, options))
  return (given) => {
    const args = validate(given)
    for (const key of textKeys) if (typeof args[key] === 'object') checkRepetition(args[key], key)
    for (const { key, write } of contents) if (Object.hasOwn(args, key)) args[key] = write(args[key])
    const request: HttpRequest = { method: operation.method, path: toPath(args), headers: { accept }, body: undefined }
    for (const { key, place } of places) if (Object.hasOwn(args, key)) place(request, args[key])
    const sent = body && Object.hasOwn(args, BODY_ARGUMENT) ? body.encode(args[BODY_ARGUMENT]) : standIn()
    if (sent) {
      request.headers['content-type'] = sent.type
      request.body = sent.content
    }
    return request
  }
}
