import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo, Server } from 'node:net'
import { onTestFinished } from 'vitest'

export interface Received {
  method: string
  url: string
  headers: IncomingHttpHeaders
  bytes: Buffer
  text: string
}

export interface CannedReply {
  status?: number
  headers?: Record<string, string | string[]>
  body?: string | Buffer
}

export type Reply = CannedReply | ((response: ServerResponse, received: Received) => unknown)

export function json(value: unknown, status = 200, headers = {}): CannedReply {
  const body = typeof value === 'string' ? value : JSON.stringify(value)
  return { status, headers: { 'content-type': 'application/json', ...headers }, body }
}

export function write(response: ServerResponse, { status = 200, headers, body }: CannedReply) {
  response.writeHead(status, headers).end(body)
}

/** Listens on loopback until the test ends. */
export async function listen(server: Server, port = 0) {
  const sockets = new Set<{ destroy(): void }>()
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))))
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const stop = async () => {
    for (const socket of sockets) socket.destroy()
    await new Promise((resolve) => server.close(resolve))
  }
  onTestFinished(stop)
  const address = server.address() as AddressInfo
  return { port: address.port, url: `http://127.0.0.1:${address.port}`, stop }
}

async function receive(request: IncomingMessage): Promise<Received> {
  const chunks: Buffer[] = []
  await request.forEach((chunk) => void chunks.push(chunk)).catch(() => {})
  const bytes = Buffer.concat(chunks)
  return {
    method: request.method ?? '',
    url: request.url ?? '',
    headers: request.headers,
    bytes,
    text: bytes.toString(),
  }
}

/** A backend that keeps each request as it came: with a length, in chunks or cut short. Set `reply` at any time. */
export async function startBackend(reply: Reply = json({ ok: true })) {
  const backend = { requests: [] as Received[], reply }
  const server = createServer(async (request, response) => {
    const received = await receive(request)
    backend.requests.push(received)
    if (typeof backend.reply === 'function') backend.reply(response, received)
    else write(response, backend.reply)
  })
  return Object.assign(backend, { server }, await listen(server))
}
