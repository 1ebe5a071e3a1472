import { type HttpRequest, headerOf, percentEncode, type ReceivedHeaders, withQuery } from '../base/http.ts'
import type { Template } from '../base/template.ts'
import type { Credential } from '../sources/openapi/backend/credentials.ts'
import { USER_AGENT } from './download.ts'
import type { Outgoing } from './exchange.ts'
import type { Target } from './target.ts'

function addCookie(headers: Record<string, string>, cookie: string): void {
  headers.cookie = headers.cookie ? `${cookie}; ${headers.cookie}` : cookie
}

/** The caller's text is put in once, and never read as a template again. A missing header gives nothing. */
function fill(template: Template, caller: ReceivedHeaders): string | undefined {
  let text = ''
  for (const part of template) {
    const value = typeof part === 'string' ? part : headerOf(caller, part.header)
    if (value === undefined) return undefined
    text += value
  }
  return text
}

/** Joins an operation's request to the base URL and the configured headers. */
export function address(
  request: HttpRequest,
  target: Target,
  configured: readonly [string, Template][],
  caller: ReceivedHeaders,
): Outgoing {
  const { method, headers, body } = request
  headers['user-agent'] ??= USER_AGENT
  for (const [name, template] of configured) {
    const value = fill(template, caller)
    if (value === undefined) continue
    // A content type goes only with a body, and must not displace a multipart's boundary.
    if (name === 'content-type' && (body === undefined || headers[name]?.startsWith('multipart/'))) continue
    if (name === 'cookie') addCookie(headers, value)
    else headers[name] = value
  }
  return { origin: target.origin, path: withQuery(target.basePath + request.path, target.query), method, headers, body }
}

/** A copy of the request that carries the credentials, whose values are given in the same order. */
export function authorize(outgoing: Outgoing, credentials: readonly Credential[], values: readonly string[]): Outgoing {
  if (credentials.length === 0) return outgoing
  const headers = { ...outgoing.headers }
  let { path } = outgoing
  for (const [index, { in: place, name }] of credentials.entries()) {
    const value = values[index] as string
    if (place === 'header') headers[name] = value
    else if (place === 'cookie') addCookie(headers, `${name}=${value}`)
    else {
      const pair = `${percentEncode(name)}=${value}`
      // A redirect may have carried it along.
      if (!path.split(/[?&]/).includes(pair)) path = withQuery(path, pair)
    }
  }
  return { ...outgoing, path, headers }
}
