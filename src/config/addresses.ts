import { isIP } from 'node:net'
import { parsed } from './values.ts'

export function parseHttpUrl(text: string): URL | undefined {
  const url = /^https?:\/\/[^\s/]\S*$/i.test(text) ? URL.parse(text) : null
  return url && !url.username && !url.password && !url.hash ? url : undefined
}

function parseHostPattern(text: string): { hostname: string; isWildcard: boolean; port?: number } | undefined {
  const [, wildcard, host, port] = /^(\*\.)?([^\s*/:@?#\\,]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i.exec(text) ?? []
  const hostname = host && URL.parse(`http://${host}`)?.hostname
  if (!hostname || Number(port) > 65_535) return undefined
  return { hostname, isWildcard: wildcard !== undefined, port: port === undefined ? undefined : Number(port) }
}

export const httpUrl = parsed('an http or https URL without user info', (text) => parseHttpUrl(text) && text)

export const publicUrl = parsed('a URL such as https://mcp.example.com', (text) => {
  const url = parseHttpUrl(text)
  return url && !url.search ? url.href.replace(/\/+$/, '') : undefined
})

export const origin = parsed('an origin such as https://app.example.com', (text) => {
  const url = /^[a-z][a-z\d+.-]*:\/\/[^\s/*@?#]+\/?$/i.test(text) ? URL.parse(text) : null
  // An extension's or an editor's own scheme has no origin as URL sees it.
  return url ? `${url.protocol}//${url.host}` : undefined
})

export const hostPattern = parsed(
  'a host such as api.example.com, *.example.com or api.example.com:8443, not a URL',
  parseHostPattern,
)

export const listenHost = parsed('an address or a host name, without a port', (text) =>
  isIP(text) || /^[\w.-]+$/.test(text) ? text : undefined,
)

export const redisUrl = parsed('a URL such as redis://127.0.0.1:6379', (text) =>
  /^rediss?:\/\/\S+$/.test(text) && URL.canParse(text) ? text : undefined,
)
