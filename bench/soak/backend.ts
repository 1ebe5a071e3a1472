import { createServer, type Socket } from 'node:net'
import { gzipSync } from 'node:zlib'
import { httpMessage, httpReader } from '../speed/http.ts'
import { LOOPBACK, listen } from '../support/child.ts'

const OK = 'HTTP/1.1 200 OK'
const JSON_HEADERS = { 'content-type': 'application/json' }
const GZIP_HEADERS = { ...JSON_HEADERS, 'content-encoding': 'gzip' }
const BOMB = httpMessage(OK, GZIP_HEADERS, gzipSync(Buffer.alloc(4 * 2 ** 20)))

function whole(json: string, statusLine = OK): Buffer {
  return httpMessage(statusLine, JSON_HEADERS, Buffer.from(json))
}

/** The ways to answer. A request chooses one with its `manner`. */
const MANNERS = {
  plain: (socket, json) => socket.write(whole(json)),
  large: (socket, json) => socket.write(whole(json.replace('{', `{"padding":"${'x'.repeat(100_000)}",`))),
  gzip: (socket, json) => socket.write(httpMessage(OK, GZIP_HEADERS, gzipSync(json))),
  fail: (socket, json) => socket.write(whole(json, 'HTTP/1.1 500 Internal Server Error')),
  close: (socket, json) => socket.end(whole(json)),
  cut: (socket, json) => socket.end(whole(json).subarray(0, -3)),
  stray: (socket, json) => socket.write(Buffer.concat([whole(json), whole('{"id":-1}')])),
  reset: (socket) => socket.resetAndDestroy(),
  bomb: (socket) => socket.write(BOMB),
  stall: () => {},
} satisfies Record<string, (socket: Socket, json: string) => unknown>

export type Manner = keyof typeof MANNERS

/** Answers with the id, the tenant and the body of each request. `writes` counts the arrivals of each write, by id. */
export async function startBackend(writes: Uint8Array): Promise<string> {
  const server = createServer({ noDelay: true }, (socket) => {
    const answer = (head: string, body: Buffer): void => {
      const [, method, id, manner] = /^(\w+) \/items\/(\d+)\?manner=(\w+) /.exec(head) ?? []
      const tenant = /^x-tenant: (\S+)/m.exec(head)?.[1]
      if (method !== 'GET') writes[Number(id)] = (writes[Number(id)] ?? 0) + 1
      const json = `{"id":${id},"tenant":"${tenant}","body":${body.length > 0 ? body : '{}'}}`
      if (socket.writable) MANNERS[manner as Manner](socket, json)
    }
    socket.on('data', httpReader(answer)).on('error', () => socket.destroy())
  })
  return `http://${LOOPBACK}:${await listen(server)}`
}
