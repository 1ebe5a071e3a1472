import { isHeaderValue, type Supplied } from '../../../base/http.ts'
import { clip } from '../../../base/text.ts'
import { type JsonObject, ownValue } from '../../../json/value.ts'
import { ACCEPT_ARGUMENT, badArgument, CONTENT_TYPE_ARGUMENT, UNCHECKED_ARGUMENT } from './argument.ts'
import { findType } from './body-format.ts'
import type { Signature } from './signature.ts'

/** What a call asks of the gateway, apart from the operation's arguments. */
export interface CallOptions {
  contentType?: string
  /** One of the declared types. */
  accept?: string
  isUnchecked: boolean
}

/** One type and no list, so that the backend cannot read it as another than we do. */
const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+\s*(;[^,]*)?$/
const LONGEST_TYPE = 256

/** The names of the gateway's own arguments, short of those that the operation's parameters have. */
export function ownKeysOf({ parameters }: Signature): string[] {
  const names = [CONTENT_TYPE_ARGUMENT, ACCEPT_ARGUMENT, UNCHECKED_ARGUMENT]
  return names.filter((name) => !parameters.some(({ key }) => key === name))
}

export function mustBeOneOf(key: string, types: string[]): Error {
  if (types.length === 0) return badArgument(key, 'does not apply to this tool')
  return badArgument(key, `must be one of ${clip(JSON.stringify([...new Set(types)]), 400)}`)
}

function readContentType(value: unknown, supplied: Supplied): string | undefined {
  if (value == null) return undefined
  if (supplied.header.has('content-type')) throw badArgument(CONTENT_TYPE_ARGUMENT, 'is set by the gateway')
  const isType = typeof value === 'string' && value.length <= LONGEST_TYPE && MEDIA_TYPE.test(value)
  if (isType && isHeaderValue(value)) return value
  throw badArgument(CONTENT_TYPE_ARGUMENT, 'must be a media type, such as "application/json"')
}

function readAccept(value: unknown, accepts: string[]): string | undefined {
  if (value == null) return undefined
  const type = typeof value === 'string' ? findType(value, accepts) : undefined
  if (type === undefined) throw mustBeOneOf(ACCEPT_ARGUMENT, accepts)
  return type
}

/** It is never listed, so clients that go by the schema may send it as text. */
function readUnchecked(value: unknown): boolean {
  if (value === true || value === 'true') return true
  if (value == null || value === false || value === 'false') return false
  throw badArgument(UNCHECKED_ARGUMENT, 'must be boolean')
}

export function compileCallOptions(signature: Signature, supplied: Supplied): (given: JsonObject) => CallOptions {
  const ownKeys = ownKeysOf(signature)
  const own = (given: JsonObject, key: string): unknown =>
    given[key] !== undefined && ownKeys.includes(key) ? ownValue(given, key) : undefined
  return (given) => ({
    contentType: readContentType(own(given, CONTENT_TYPE_ARGUMENT), supplied),
    accept: readAccept(own(given, ACCEPT_ARGUMENT), signature.accepts),
    isUnchecked: readUnchecked(own(given, UNCHECKED_ARGUMENT)),
  })
}
