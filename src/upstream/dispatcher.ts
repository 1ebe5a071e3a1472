import { rootCertificates } from 'node:tls'
import type * as Undici from 'undici'
import { lazyModule } from '../base/lazy.ts'

const undici = lazyModule<typeof Undici>('undici')

/** PEM text. */
export interface Tls {
  ca?: string
  cert?: string
  key?: string
}

const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy']

/** Keeps a pool for each origin, and drops a pool once its last connection has closed. */
export function createDispatcher({ ca, cert, key }: Tls = {}, maxOrigins = Infinity): Undici.Dispatcher {
  const { Agent, EnvHttpProxyAgent } = undici()
  const tls = { cert, key, ca: ca === undefined ? undefined : [ca, ...rootCertificates] }
  // Each call has one deadline of its own, from start to end.
  const options = { headersTimeout: 0, bodyTimeout: 0, keepAliveMaxTimeout: 60_000, maxOrigins, connect: tls }
  if (!PROXY_VARIABLES.some((name) => process.env[name])) return new Agent(options)
  return new EnvHttpProxyAgent({ ...options, requestTls: tls, proxyTunnel: false })
}
