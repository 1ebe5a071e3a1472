import { escaper } from './escape.ts'

export type ReceivedHeaders = Record<string, string | string[] | undefined>

/** A request as an operation describes it: `path` holds the query too, and goes after the base URL's own path. */
export interface HttpRequest {
  method: string
  path: string
  /** Names are in lower case. */
  headers: Record<string, string>
  body?: Buffer | string
}

/** A whole reply, with its content coding undone. */
export interface HttpReply {
  status: number
  statusText: string
  headers: ReceivedHeaders
  body: Buffer
  /** It answers the GET to which a write's 303 led, and not the write. */
  followsWrite?: boolean
  /** The request's `Accept`. */
  accept?: string
  /** Set on a stream that a limit ended: a note that says so. The body holds its whole events. */
  cutOff?: string
  /** Where secrets were masked, if anywhere. */
  masked?: { body: boolean; headers: string[] }
}

/** What the gateway itself puts into a request, which an agent is therefore not asked for. Header names are in lower case. */
export type Supplied = Record<'header' | 'query' | 'cookie', ReadonlySet<string>>

/** Headers that describe the connection or the framing, which only the HTTP client may set. */
export const CONNECTION_HEADERS: ReadonlySet<string> = new Set([
  'connection',
  'content-length',
  'expect',
  'keep-alive',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
])

const READ_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'QUERY'])

export function isReadMethod(method: string): boolean {
  return READ_METHODS.has(method)
}

/** A method or a header name (RFC 9110, section 5.6.2). */
export function isToken(text: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+$/.test(text)
}

export function isHeaderValue(text: string): boolean {
  return !/[^\t\x20-\x7e\xa0-\xff]/.test(text)
}

export function headerOf(headers: ReceivedHeaders, name: string): string | undefined {
  const value = headers[name]
  return Array.isArray(value) ? value.join(', ') : typeof value === 'string' ? value : undefined
}

const encodeMarks = escaper({ '!': '%21', "'": '%27', '(': '%28', ')': '%29', '*': '%2A' })

/** Percent-encodes all but the unreserved characters of RFC 3986. */
export function percentEncode(text: string): string {
  if (/^[\w.~-]*$/.test(text)) return text
  return encodeMarks(encodeURIComponent(text.toWellFormed()))
}

/** A segment that would change the route when a server tidies the path. */
export function isUnsafeSegment(segment: string): boolean {
  return /^$|^(\.|%2e){1,2}($|;)/i.test(segment)
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}|::1|\[::1\])$/i.test(hostname)
}

export function basicAuthorization(userAndPassword: string): string {
  return `Basic ${Buffer.from(userAndPassword).toString('base64')}`
}

export function withQuery(path: string, query: string): string {
  return query ? `${path}${path.includes('?') ? '&' : '?'}${query}` : path
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === 'https:' ? 443 : 80))
}
