import { existsSync, readFileSync } from 'node:fs'
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls'
import type * as Undici from 'undici'
import { lazyModule } from '../base/lazy.ts'
import { proxiedPool } from './proxy.ts'
import type { FindProxy } from './proxy-variables.ts'

const undici = lazyModule<typeof Undici>('undici')

/** PEM text. */
export interface Tls {
  ca?: string
  cert?: string
  key?: string
}

/** The CAs that this process trusts. Node lists them itself from 22.15 on. */
function defaultCertificates(): string[] {
  const { getCACertificates } = process.getBuiltinModule('node:tls') as { getCACertificates?(): string[] }
  if (getCACertificates) return getCACertificates()
  const extra = process.env.NODE_EXTRA_CA_CERTS
  return [...rootCertificates, ...(extra && existsSync(extra) ? [readFileSync(extra, 'utf8')] : [])]
}

/** A private CA is trusted beside the others, since an API's token endpoint may well be public. */
function contextOf({ ca, cert, key }: Tls): SecureContext {
  return createSecureContext({ cert, key, ca: ca && [ca, ...defaultCertificates()] })
}

/** Keeps a pool for each origin, and drops a pool once its last connection has closed. */
export function createDispatcher(findProxy: FindProxy, tls?: Tls, maxOrigins = Infinity): Undici.Dispatcher {
  const { Agent, Pool, buildConnector } = undici()
  const secureContext = tls && contextOf(tls)
  // Each call has one deadline of its own, from start to end.
  const options = { headersTimeout: 0, bodyTimeout: 0, keepAliveMaxTimeout: 60_000 }
  const factory = (name: string | URL): Undici.Dispatcher => {
    const origin = new URL(name)
    const proxy = findProxy(origin)
    const connect = buildConnector({ secureContext })
    return proxy ? proxiedPool(proxy, origin, options, connect) : new Pool(name, { ...options, connect })
  }
  return new Agent({ maxOrigins, factory })
}
