import { type HttpReply, headerOf, isReadMethod } from '../base/http.ts'
import type { Outgoing } from './exchange.ts'

export const MAX_REDIRECTS = 5

const REDIRECTS = new Set([301, 302, 303, 307, 308])

export function locationOf(reply: Pick<HttpReply, 'status' | 'headers'>, from: string): URL | undefined {
  const location = REDIRECTS.has(reply.status) ? headerOf(reply.headers, 'location') : undefined
  // A header is read a byte to a character, and the bytes of a URL must go back as they came.
  const escaped = location?.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`)
  return escaped === undefined ? undefined : (URL.parse(escaped, from) ?? undefined)
}

/** The request that follows a redirect, or nothing when the reply is to be handed back. */
export function redirected(sent: Outgoing, reply: HttpReply): Outgoing | undefined {
  if (!REDIRECTS.has(reply.status)) return undefined
  const url = locationOf(reply, sent.origin + sent.path)
  if (!url || url.origin !== sent.origin || url.username || url.password) return undefined
  const path = url.pathname + url.search
  if (reply.status === 303) {
    const { 'content-type': _, ...headers } = sent.headers
    return { origin: sent.origin, method: sent.method === 'HEAD' ? 'HEAD' : 'GET', path, headers }
  }
  return reply.status >= 307 || isReadMethod(sent.method) ? { ...sent, path } : undefined
}
