import { isUtf8 } from 'node:buffer'
import { isUnsafeSegment, percentEncode, type ReceivedHeaders } from '../base/http.ts'
import { Refusal } from '../core/refusal.ts'
import { headersIn, isConstant, type Template, type UrlPart, urlPartAfter } from '../core/template.ts'
import { type HostPattern, isListed, isPlainHttpUrl } from './allowed-hosts.ts'

/** Where requests go: an operation's path follows `basePath`, and `query` is added to its own. */
export interface Target {
  origin: string
  basePath: string
  query: string
}

/** Throws a refusal that shows neither the URL nor its host. */
export type FindTarget = (headers: ReceivedHeaders) => Target

function toTarget(text: string, allowed: readonly HostPattern[] | undefined): Target {
  const url = URL.parse(text)
  if (!url || !isPlainHttpUrl(url)) {
    throw new Refusal('bad_target', "The backend's URL must be an http or https URL without user info.")
  }
  if (allowed && !isListed(allowed, url)) throw new Refusal('bad_target', "The backend's host is not in allowed_hosts.")
  return { origin: url.origin, basePath: url.pathname.replace(/\/+$/, ''), query: url.search.slice(1) }
}

/** Node reads a header's bytes as Latin-1, which is what `fetch` sends; curl sends UTF-8. */
function textOf(header: string): string {
  const bytes = Buffer.from(header, 'latin1')
  return isUtf8(bytes) ? bytes.toString() : header
}

const FILLERS: Record<UrlPart, (value: string) => string | undefined> = {
  whole: (value) => (/^https?:\/\/[^\s?#\\@]+$/i.test(value) ? value : undefined),
  host: (value) => (/^[A-Za-z0-9.:-]+$/.test(value) ? value : undefined),
  path: (value) => (isUnsafeSegment(value) ? undefined : percentEncode(textOf(value))),
}

export function compileTarget(baseUrl: Template, allowed: readonly HostPattern[] | undefined): FindTarget {
  if (isConstant(baseUrl)) {
    let target: Target | undefined
    return () => (target ??= toTarget(baseUrl.join(''), allowed))
  }
  const parts = baseUrl.map((part, index): ((headers: ReceivedHeaders) => string) => {
    if (typeof part === 'string') return () => part
    const fill = FILLERS[urlPartAfter(baseUrl.slice(0, index)) as UrlPart]
    const [name = ''] = headersIn([part])
    return (headers) => {
      const value = headers[name]
      const text = typeof value === 'string' ? fill(value) : undefined
      if (text !== undefined) return text
      const fault = value === undefined ? 'is missing' : "cannot go into the backend's URL"
      throw new Refusal('bad_target', `The header ${name} ${fault}.`)
    }
  })
  return (headers) => toTarget(parts.map((part) => part(headers)).join(''), allowed)
}
