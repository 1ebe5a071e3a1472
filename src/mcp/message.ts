import { isUtf8 } from 'node:buffer'
import { withoutByteOrderMark } from '../base/byte-buffer.ts'
import { FerruleError } from '../base/error.ts'
import { Refusal } from '../core/refusal.ts'
import { parseJsonInSteps } from '../json/large.ts'
import { ExactNumber, isObject, type JsonObject, parseJson } from '../json/value.ts'
import { toWire, type Wire } from '../json/wire.ts'

export interface Notification {
  method: string
  params: JsonObject
}

export interface Request extends Notification {
  /** As it is written back. */
  id: Wire
}

/** A request that keeps to the rules of its revision. */
export interface CheckedRequest extends Request {
  /** The one that it is answered in. */
  revision: string
  isBatched: boolean
}

function jsonIn(bytes: Buffer): Buffer {
  if (!isUtf8(bytes)) throw new Refusal('parse_error', 'The message is not UTF-8.')
  // .NET's and PowerShell's writers begin with a byte order mark, which RFC 8259 lets a parser ignore.
  return withoutByteOrderMark(bytes)
}

function refuseUnparsed(error: unknown): never {
  if (!(error instanceof FerruleError)) throw error
  throw new Refusal(error.code === 'limit_exceeded' ? 'invalid_request' : 'parse_error', error.message)
}

export function parseMessage(bytes: Buffer, maxDepth: number): unknown {
  try {
    return parseJson(jsonIn(bytes), maxDepth)
  } catch (error) {
    refuseUnparsed(error)
  }
}

/** The same, awaiting `pause` between steps. */
export function parseLargeMessage(bytes: Buffer, maxDepth: number, pause: () => Promise<void>): Promise<unknown> {
  return parseJsonInSteps(jsonIn(bytes), maxDepth, pause).catch(refuseUnparsed)
}

/** MCP's ids are strings or integers, never null. */
export function readId(id: unknown): Wire | undefined {
  if (Number.isInteger(id)) return `${id}` as Wire
  const isValid = typeof id === 'string' || (id instanceof ExactNumber && id.isInteger)
  return isValid ? toWire(id) : undefined
}

/** Gives nothing for a response. */
export function readMessage(value: unknown, id: Wire | undefined): Request | Notification | undefined {
  if (!isObject(value) || value.jsonrpc !== '2.0') {
    throw new Refusal('invalid_request', 'A message is an object with "jsonrpc": "2.0".')
  }
  const { method, params = {} } = value
  if (method === undefined && ('result' in value || 'error' in value)) return undefined
  if (typeof method !== 'string') throw new Refusal('invalid_request', '"method" must be a string.')
  if (id === undefined && 'id' in value) throw new Refusal('invalid_request', '"id" must be a string or an integer.')
  if (id === undefined) return { method, params: isObject(params) ? params : {} }
  if (params !== null && !isObject(params)) {
    throw new Refusal(Array.isArray(params) ? 'invalid_params' : 'invalid_request', '"params" must be an object.')
  }
  return { id, method, params: params ?? {} }
}
