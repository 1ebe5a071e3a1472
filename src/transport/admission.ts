import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import type { Caller } from '../access/caller.ts'
import { Refusal } from '../core/refusal.ts'
import { isLocalAddress } from './origin.ts'
import { resourceOf } from './protected-resource.ts'
import type { Endpoint, Site } from './site.ts'

/** Mounted in someone's own server, the gateway does not choose the address that it is reached on. */
function assertLocal(socket: Socket): void {
  // A Unix socket has no addresses. A TCP peer that has hung up has lost its own, but ours remains.
  if (isLocalAddress(socket.remoteAddress) || socket.localAddress === undefined) return
  const remedy = 'It needs "consumers", "oauth" or "public: true".'
  throw new Refusal('forbidden', `This server answers on loopback alone. ${remedy}`)
}

/** Who is calling. Refuses, and records that, before any of the body is read. */
export function admit(request: IncomingMessage, site: Site, endpoint: Endpoint): Caller | Promise<Caller> {
  const { gate, server } = endpoint
  let known: Caller | undefined
  const checked = (caller: Caller): Caller => {
    known = caller
    server.catalog.checkCaller(request.headers)
    return caller
  }
  const recorded = (error: unknown): never => {
    const outcome = error instanceof Refusal ? error.kind : 'internal'
    const uncalled = { tool: undefined, status: undefined, milliseconds: 0 }
    site.telemetry.record({ server: server.name, caller: known?.label, outcome, ...uncalled })
    throw error
  }
  try {
    if (!gate.hasAccessControl && !gate.isPublic) assertLocal(request.socket)
    const caller = gate.admit(request.headers, () => resourceOf(request, site, endpoint))
    return caller instanceof Promise ? caller.then(checked).catch(recorded) : checked(caller)
  } catch (error) {
    return recorded(error)
  }
}
