import { createServer } from 'node:net'
import { LOOPBACK, listen } from '../support/child.ts'
import { httpMessage, httpReader } from './http.ts'
import type { Call } from './shop.ts'

const HEADERS = { 'content-type': 'application/json', 'cache-control': 'no-store', 'x-ratelimit-remaining': '4999' }
const REFUSAL = httpMessage('HTTP/1.1 400 Bad Request', {}, Buffer.from('The backend did not expect this request.'))

export interface Backend {
  url: string
  /** How many requests it has answered. */
  served: number
}

/** Answers the requests that these calls should make, from prebuilt bytes, and refuses any other. */
export async function startBackend(calls: Call[]): Promise<Backend> {
  const routes = new Map(
    calls.map(({ route, accepts, headers, body }) => [
      route,
      { accepts, reply: httpMessage('HTTP/1.1 200 OK', { ...HEADERS, ...headers }, body) },
    ]),
  )
  const server = createServer({ noDelay: true }, (socket) => {
    const answer = (head: string, body: Buffer): void => {
      const route = routes.get(head.slice(0, head.indexOf(' HTTP/')))
      backend.served += 1
      socket.write(route && (route.accepts?.(body) ?? true) ? route.reply : REFUSAL)
    }
    // A gateway that is stopped resets its connections.
    socket.on('data', httpReader(answer)).on('error', () => socket.destroy())
  })
  const backend = { url: `http://${LOOPBACK}:${await listen(server)}`, served: 0 }
  return backend
}
