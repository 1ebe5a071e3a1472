import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import { clip } from '../base/text.ts'
import { Refusal } from '../core/refusal.ts'
import { isObject, objectOf } from '../json/value.ts'
import type { RequestContext } from './context.ts'
import type { Request } from './message.ts'
import { META, MODERN, negotiate, SUPPORTED, UNSTATED } from './revisions.ts'

export function assertSupported(revision = UNSTATED): void {
  if (SUPPORTED.includes(revision)) return
  const data = { supported: SUPPORTED, requested: clip(revision, 80) }
  const message = `This protocol revision is not served. Use one of: ${SUPPORTED.join(', ')}.`
  throw new Refusal('unsupported_version', message, { data })
}

/** A value that a header cannot hold is sent as `=?base64?…?=`. */
export function decodeHeader(value: string): string {
  const encoded = /^=\?base64\?(.*)\?=$/.exec(value)?.[1]
  if (encoded === undefined) return value
  const bytes = Buffer.from(encoded, 'base64')
  return bytes.toString('base64') === encoded ? bytes.toString() : value
}

/** A proxy may have routed or authorised the request by these headers, so they must say what the body says. */
function assertMirrored(headers: ReceivedHeaders, name: string, stated: string): void {
  const value = headerOf(headers, name)
  if (value === stated) return
  if (value === undefined) throw new Refusal('header_mismatch', `The header ${name} is missing.`)
  if (name === 'mcp-name' && decodeHeader(value) === stated) return
  throw new Refusal('header_mismatch', `The header ${name} differs from the body.`)
}

function lacking(key: string): Refusal {
  return new Refusal('missing_meta', `params._meta lacks "${key}".`)
}

/** The revision that a request is answered in. Refuses one that breaks its revision's rules. */
export function revisionOf({ method, params }: Request, { headers, revision }: RequestContext): string {
  const meta = objectOf(params._meta)
  const stated = meta[META.version]
  if (stated === undefined && method === 'initialize') return negotiate(params.protocolVersion)
  if (stated === undefined && revision !== MODERN && method !== 'server/discover') {
    assertSupported(revision)
    return revision ?? UNSTATED
  }
  if (typeof stated !== 'string') throw lacking(META.version)
  if (headers) assertMirrored(headers, 'mcp-protocol-version', stated)
  assertSupported(stated)
  if (stated !== MODERN) return stated
  if (!isObject(meta[META.capabilities])) throw lacking(META.capabilities)
  if (!headers) return MODERN
  assertMirrored(headers, 'mcp-method', method)
  const name =
    method === 'tools/call' || method === 'prompts/get' ? params.name : method === 'resources/read' && params.uri
  if (typeof name === 'string') assertMirrored(headers, 'mcp-name', name)
  return MODERN
}
