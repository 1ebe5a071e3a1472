import { BlockList, isIP } from 'node:net'
import { FerruleError } from '../base/error.ts'

/** The proxy for an origin, if it has one. */
export type FindProxy = (origin: URL) => URL | undefined

/** Where to connect to: an IPv6 address has no brackets here, and the port is never left out. */
export interface HostAndPort {
  host: string
  port: number
}

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 }
const SOCKS_PORT = 1080

export function hostAndPortOf({ hostname, port, protocol }: URL): HostAndPort {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || (DEFAULT_PORTS[protocol] ?? SOCKS_PORT) }
}

/** As curl reads these variables: lower case first, and `host:port` means http. */
function proxyIn(variable: string): URL | undefined {
  const name = process.env[variable] ? variable : variable.toUpperCase()
  const value = process.env[name]?.trim()
  if (!value) return undefined
  const url = URL.parse(value.includes('://') ? value : `http://${value}`)
  if (url?.hostname && /^(https?|socks(4a?|5h?)?):$/.test(url.protocol)) return url
  const message = 'Expected a URL such as http://proxy:3128 or socks5h://proxy:1080, with any password percent-encoded.'
  throw new FerruleError('invalid_config', message, { at: name })
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4'
}

/** Whether a host is an entry's address, lies in its CIDR range, or is its domain or under it. Names are not resolved. */
function isCovered(host: string, entry: string): boolean {
  if (entry === '*') return true
  if (!isIP(host)) return `.${host.replace(/\.$/, '')}`.endsWith(`.${entry.replace(/^\*?\.|\.$/g, '')}`)
  const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(entry) ?? []
  const bits = isIP(address) === 6 ? 128 : 32
  if (!isIP(address) || Number(prefix) > bits) return false
  const range = new BlockList()
  range.addSubnet(address, Number(prefix ?? bits), familyOf(address))
  return range.check(host, familyOf(host))
}

function isExempt({ host, port }: HostAndPort, entry: string): boolean {
  // The end of an IPv6 address without brackets is no port.
  const [, name = entry, onlyPort = port] = /^([^:]+|\[.+\]):(\d+)$/.exec(entry) ?? []
  return Number(onlyPort) === port && isCovered(host, name.replace(/[[\]]/g, ''))
}

/** Reads `http_proxy`, `https_proxy` and `no_proxy`. Throws if a proxy is not one that can be used. */
export function readProxies(): FindProxy {
  const [http, https] = [proxyIn('http_proxy'), proxyIn('https_proxy')]
  const exempt = (process.env.no_proxy || process.env.NO_PROXY)?.toLowerCase().match(/[^\s,]+/g) ?? []
  return (origin) => {
    const proxy = origin.protocol === 'https:' ? https : http
    return proxy && !exempt.some((entry) => isExempt(hostAndPortOf(origin), entry)) ? proxy : undefined
  }
}
