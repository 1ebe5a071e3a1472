import { isIP } from 'node:net'
import { portOf } from '../base/http.ts'

/** An entry of `allowed_hosts`. The name is normalised as a URL's is; without a port, any port matches. */
export interface HostPattern {
  hostname: string
  isWildcard: boolean
  port?: number
}

function matches({ hostname, isWildcard, port }: HostPattern, url: URL): boolean {
  if (port !== undefined && port !== portOf(url)) return false
  if (!isWildcard) return url.hostname === hostname
  const leading = url.hostname.slice(0, -hostname.length - 1)
  return url.hostname.endsWith(`.${hostname}`) && /^[\w-]+(\.[\w-]+)*$/.test(leading) && isIP(url.hostname) === 0
}

export function isPlainHttpUrl(url: URL): boolean {
  return (url.protocol === 'http:' || url.protocol === 'https:') && !url.username && !url.password
}

export function isListed(patterns: readonly HostPattern[] | undefined, url: URL): boolean {
  return isPlainHttpUrl(url) && (patterns?.some((pattern) => matches(pattern, url)) ?? false)
}
