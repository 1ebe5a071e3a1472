import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { causeCodeOf, FerruleError } from '../base/error.ts'

export interface Address {
  host: string
  port: number
}

const BACKLOG = 4096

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

/** Stops listening, and cuts whatever connection is still open after `patience` milliseconds. */
export async function stopListening(server: Server, patience: number): Promise<void> {
  const cutting = setTimeout(() => server.closeAllConnections(), patience)
  // Browsers and fetch open connections ahead of need, and Node would wait for those as if they were busy.
  for (const socket of socketsOf.get(server) ?? []) if (socket.bytesRead === 0) socket.destroy()
  await new Promise((resolve) => server.close(resolve))
  clearTimeout(cutting)
}
