import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls'
import type * as Undici from 'undici'
import { lazyModule } from '../base/lazy.ts'

const undici = lazyModule<typeof Undici>('undici')

/** PEM text. */
export interface Tls {
  ca?: string
  cert?: string
  key?: string
}

/** A private CA is trusted beside the public ones, since an API's token endpoint may well be public. */
function contextOf({ ca, cert, key }: Tls): SecureContext {
  return createSecureContext({ cert, key, ca: ca && [ca, ...rootCertificates] })
}

/** As curl reads these variables: lower case first, and `host:port` means http. */
function proxyIn(variable: string): string | undefined {
  const value = process.env[variable] || process.env[variable.toUpperCase()]
  return value && !value.includes('://') ? `http://${value}` : value
}

/** Keeps a pool for each origin, and drops a pool once its last connection has closed. */
export function createDispatcher(tls?: Tls, maxOrigins = Infinity): Undici.Dispatcher {
  const { Agent, EnvHttpProxyAgent } = undici()
  const connect = tls && { secureContext: contextOf(tls) }
  // Each call has one deadline of its own, from start to end.
  const options = { headersTimeout: 0, bodyTimeout: 0, keepAliveMaxTimeout: 60_000, maxOrigins, connect }
  const [httpProxy, httpsProxy] = [proxyIn('http_proxy'), proxyIn('https_proxy')]
  if (!httpProxy && !httpsProxy) return new Agent(options)
  return new EnvHttpProxyAgent({ ...options, httpProxy, httpsProxy, proxyTunnel: false })
}
