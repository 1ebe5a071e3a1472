import { FerruleError } from '../base/error.ts'
import { type HttpRequest, headerOf, percentEncode, withQuery } from '../base/http.ts'
import { consumerOf, type Identity } from '../core/caller.ts'
import type { CallerField, Template } from '../core/template.ts'
import type { CallContext } from '../core/tool.ts'
import type { Credential } from '../credentials/credential.ts'
import { USER_AGENT } from './download.ts'
import type { Outgoing } from './exchange.ts'
import type { Target } from './target.ts'

function addCookie(headers: Record<string, string>, cookie: string): void {
  headers.cookie = headers.cookie ? `${cookie}; ${headers.cookie}` : cookie
}

type Sender = Pick<CallContext, 'caller' | 'headers'>

const FIELDS = { name: 'a consumer', subject: 'a signed-in person', email: 'a person with a verified email address' }

/** Without the header, or with one that is read as other text, a backend would take the call for someone else's. */
function callerValue(field: CallerField, identity: Identity | undefined): string {
  const value = field === 'name' ? identity && consumerOf(identity) : identity?.person?.[field]
  if (value && /^[!-~]([ -~]*[!-~])?$/.test(value)) return value
  const reason = value ? `your ${field} is not plain ASCII, which its header needs` : `it needs ${FIELDS[field]}`
  throw new FerruleError('backend_failed', `This API is told who calls it, and ${reason}. Nothing was sent.`)
}

/** The caller's text is put in once, and never read as a template again. A missing header gives nothing. */
function fill(template: Template, sender: Sender | undefined): string | undefined {
  let text: string | undefined = ''
  for (const part of template) {
    let value: string | undefined
    if (typeof part === 'string') value = part
    else if ('caller' in part) value = callerValue(part.caller, sender?.caller.identity)
    else value = sender && headerOf(sender.headers, part.header)
    text = text === undefined || value === undefined ? undefined : text + value
  }
  return text
}

/** Joins an operation's request to the base URL and the configured headers. */
export function address(
  request: HttpRequest,
  target: Target,
  configured: readonly [string, Template][],
  sender: Sender | undefined,
): Outgoing {
  const { method, headers, body } = request
  headers['user-agent'] ??= USER_AGENT
  for (const [name, template] of configured) {
    const value = fill(template, sender)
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
