import type { IncomingMessage } from 'node:http'
import { isLoopback } from '../base/http.ts'
import type { Caller } from '../core/caller.ts'
import { recordRefusal } from '../core/outcome.ts'
import { Refusal } from '../core/refusal.ts'
import { hostnameOf, isLocalAddress } from './origin.ts'
import { resourceOf } from './resource-metadata.ts'
import type { Endpoint, Snapshot } from './snapshot.ts'

const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-real-ip']

/** A server without access control is for this machine alone, and a proxy on it speaks for anyone. */
function assertLocal({ socket, headers }: IncomingMessage): void {
  // A Unix socket has no addresses. A TCP peer that has hung up has lost its own, but ours remains.
  const isLocal = isLocalAddress(socket.remoteAddress) || socket.localAddress === undefined
  const isProxied = PROXY_HEADERS.some((name) => name in headers) || !isLoopback(hostnameOf(headers.host))
  if (isLocal && !isProxied) return
  const remedy = 'It needs "consumers", "oauth" or "public: true" (--public).'
  throw new Refusal('forbidden', `This server answers on loopback alone, and not through a proxy. ${remedy}`)
}

/** Who is calling. Refuses, and records that, before any of the body is read. */
export function admit(request: IncomingMessage, snapshot: Snapshot, endpoint: Endpoint): Caller | Promise<Caller> {
  const { gate, server } = endpoint
  let known: Caller | undefined
  const checked = (caller: Caller): Caller => {
    known = caller
    server.catalog.checkCaller(request.headers)
    return caller
  }
  const recorded = (error: unknown): never =>
    recordRefusal(error, server, known?.label ?? (error instanceof Refusal ? error.details.caller : undefined))
  try {
    if (!gate.hasAccessControl && !gate.isPublic) assertLocal(request)
    const caller = gate.admit(request.headers, () => resourceOf(request, snapshot, endpoint))
    return caller instanceof Promise ? caller.then(checked).catch(recorded) : checked(caller)
  } catch (error) {
    return recorded(error)
  }
}
