import { headerOf, type ReceivedHeaders } from '../../../base/http.ts'

type Kind = 'paging' | 'useful' | 'hidden'

/** Matches a whole name against patterns that white space separates. */
function anyOf(patterns: string): RegExp {
  return new RegExp(`^(${patterns.split(/\s+/).join('|')})$`)
}

const PAGING = anyOf(`link content-range (x-)?(count|limit) .*-(results?|items?|records?)-?count
  (.*-)?((per)?pag(e|ing|ination)|cursor|continuation|offset|next|prev|total|has-?more).*`)
const CREDENTIAL = /auth|secret|password|session|credential|signature|[cx]srf|jwt|(api|access|refresh)-?(key|token)/
/** These words name a credential, except in a paging header. */
const LIKELY_CREDENTIAL = /token|subscriptionkey|(?<!idempotency)-key/
const BOILERPLATE = anyOf(`connection keep-alive proxy-.* te trailer transfer-encoding upgrade content-encoding
  content-length date server via vary age expires pragma cache-.* accept-.* access-control-.* content-security-policy.*
  cross-origin-.* .*-policy strict-transport-security expect-ct alt-svc nel report-to reporting-endpoints p3p
  server-timing timing-allow-origin origin-agent-cluster cf-.* traceparent tracestate
  x-(frame-options|xss-protection|content-type-options|download-options|dns-prefetch-control|permitted-.*|ua-compatible)
  x-(powered-by|robots-tag|cache.*|served-by|timer|runtime|response-time|forwarded-.*|real-ip|backend.*|upstream.*)
  x-(aspnet.*|envoy-.*|amz-cf-.*|kong-.*|varnish|b3-.*|vercel-.*|nextjs-.*)`)

const MAX_REMEMBERED = 1000
const kinds = new Map<string, Kind>()

function classify(name: string): Kind {
  if (/rate-?limit/.test(name)) return 'useful'
  if (BOILERPLATE.test(name) || name.includes('cookie') || CREDENTIAL.test(name)) return 'hidden'
  if (PAGING.test(name)) return 'paging'
  return LIKELY_CREDENTIAL.test(name) ? 'hidden' : 'useful'
}

function kindOf(name: string): Kind {
  let kind = kinds.get(name)
  if (kind === undefined) {
    kind = classify(name)
    if (kinds.size < MAX_REMEMBERED) kinds.set(name, kind)
  }
  return kind
}

/** The headers that an agent can use. The length of a body that did not come is what a HEAD is asked for. */
export function usefulHeaders(headers: ReceivedHeaders, hasBody: boolean): Record<string, string | undefined> {
  const kept: Record<string, string | undefined> = {}
  const connection = headerOf(headers, 'connection')
  const hopByHop = connection ? connection.toLowerCase().split(/\s*,\s*/) : []
  for (const name in headers) {
    const isLengthAlone = !hasBody && name === 'content-length' && headers[name] !== '0'
    if (isLengthAlone || (kindOf(name) !== 'hidden' && !hopByHop.includes(name))) kept[name] = headerOf(headers, name)
  }
  return kept
}

export function pagingHeaders(headers: ReceivedHeaders): Record<string, string | undefined> | undefined {
  let kept: Record<string, string | undefined> | undefined
  for (const name in headers) if (kindOf(name) === 'paging') kept = { ...kept, [name]: headerOf(headers, name) }
  return kept
}
