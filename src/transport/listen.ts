import { once } from 'node:events'
import type { Server } from 'node:http'
import { type AddressInfo, Server as NetServer, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { causeCodeOf, FerruleError } from '../base/error.ts'
import { endOfTurn } from '../base/pace.ts'

export interface Address {
  host: string
  port: number
}

const BACKLOG = 4096
/** How long no connection must arrive for the system's queue to count as empty, and how often that is waited for. */
const QUIET = { milliseconds: 20, tries: 25 }
/** How long a kept-alive connection stays open for a request that may be on its way. */
const LINGER_MS = 1000

const socketsOf = new WeakMap<Server, Set<Socket>>()

function reachableHost(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1'
  return host.includes(':') ? `[${host}]` : host
}

/** Gives the URL of the listening server. `setting` names what chooses another port. */
export async function listenOn(server: Server, { host, port }: Address, setting: string): Promise<string> {
  const sockets = new Set<Socket>()
  socketsOf.set(server, sockets)
  server.on('connection', (socket) => {
    sockets.add(socket)
    socket.once('close', () => sockets.delete(socket))
  })
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening')
  } catch (cause) {
    const code = causeCodeOf(cause)
    const reason =
      code === 'EADDRINUSE' ? `the port is in use. Stop what holds it, or choose another with ${setting}` : code
    throw new FerruleError('cannot_listen', `Cannot listen on ${host}:${port}: ${reason}.`, { cause })
  }
  return `http://${reachableHost(host)}:${(server.address() as AddressInfo).port}`
}

/** Stops listening, and cuts whatever connection is still open after `timeout` milliseconds. */
export async function stopListening(server: Server, timeout: number): Promise<void> {
  const cutting = setTimeout(() => server.closeAllConnections(), timeout)
  // Browsers and fetch open connections ahead of need, and Node would wait for those as if they were busy.
  for (const socket of socketsOf.get(server) ?? []) if (socket.bytesRead === 0) socket.destroy()
  server.close()
  await Promise.all(
    Array.from(socketsOf.get(server) ?? [], (socket) => new Promise((end) => socket.once('close', end))),
  )
  clearTimeout(cutting)
}

/** Closes the port but none of its connections. It waits for a lull, since those not yet accepted would be reset. */
export async function stopAccepting(server: Server): Promise<void> {
  let isQuiet = (socketsOf.get(server)?.size ?? 0) === 0
  server.on('connection', () => {
    isQuiet = false
  })
  for (let tries = 0; !isQuiet && tries < QUIET.tries; tries += 1) {
    isQuiet = true
    await sleep(QUIET.milliseconds)
    await endOfTurn()
  }
  NetServer.prototype.close.call(server)
}

/** Lets idle connections end with a reply that says `Connection: close`. Cutting one could reset a request. */
export async function linger(server: Server): Promise<void> {
  const end = performance.now() + LINGER_MS
  while (socketsOf.get(server)?.size && performance.now() < end) await sleep(QUIET.milliseconds)
}
