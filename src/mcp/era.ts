import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import { isObject, objectOf } from '../base/json.ts'
import { Refusal } from '../base/refusal.ts'
import { clip } from '../base/text.ts'
import type { Request } from './message.ts'
import { LEGACY, META, MODERN, SUPPORTED } from './revisions.ts'

function unsupported(requested: string): Refusal {
  const data = { supported: SUPPORTED, requested: clip(requested, 80) }
  return new Refusal(
    'unsupported_version',
    `This protocol revision is not served. Use one of: ${SUPPORTED.join(', ')}.`,
    { data },
  )
}

/** A proxy may have routed or authorised the request by these headers, so they must say what the body says. */
function assertMirrored(headers: ReceivedHeaders, name: string, stated: string): void {
  const value = headerOf(headers, name)
  const encoded = value && /^=\?base64\?([A-Za-z\d+/]*={0,2})\?=$/.exec(value)?.[1]
  if ((encoded ? Buffer.from(encoded, 'base64').toString() : value) === stated) return
  throw new Refusal(
    'header_mismatch',
    `The header ${name} ${value === undefined ? 'is missing' : 'differs from the body'}.`,
  )
}

/** Whether a request is of the stateless revision. Refuses one that breaks its revision's rules. */
export function isModernRequest({ method, params }: Request, headers: ReceivedHeaders | undefined): boolean {
  const meta = objectOf(params._meta)
  const stated = meta[META.version]
  const inHeader = headers && headerOf(headers, 'mcp-protocol-version')
  if (stated === undefined && method === 'initialize') return false
  if (stated === undefined && inHeader !== MODERN && method !== 'server/discover') {
    if (inHeader === undefined || LEGACY.includes(inHeader)) return false
    throw unsupported(inHeader)
  }
  if (typeof stated !== 'string') throw new Refusal('missing_meta', `params._meta lacks "${META.version}".`)
  if (headers) assertMirrored(headers, 'mcp-protocol-version', stated)
  if (LEGACY.includes(stated)) return false
  if (stated !== MODERN) throw unsupported(stated)
  if (!isObject(meta[META.capabilities]))
    throw new Refusal('missing_meta', `params._meta lacks "${META.capabilities}".`)
  if (!headers) return true
  assertMirrored(headers, 'mcp-method', method)
  if (method === 'tools/call' && typeof params.name === 'string') assertMirrored(headers, 'mcp-name', params.name)
  return true
}
