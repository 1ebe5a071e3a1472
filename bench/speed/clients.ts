import assert from 'node:assert/strict'
import { remember } from '../../src/base/lazy.ts'
import type { Child } from '../support/child.ts'
import type { Headers } from './http.ts'
import { type Line, openHttpLine, stdioLine } from './lines.ts'
import {
  CLIENT,
  type Endpoint,
  httpRequest,
  INITIALIZE,
  INITIALIZED,
  nextId,
  openSession,
  rpc,
  stamper,
} from './mcp.ts'
import { replyChecker, roundedText } from './results.ts'
import type { Call } from './shop.ts'

/** How to talk to one running gateway. */
export interface Client {
  child: Child
  /** Set where its calls go to a server that it has started, and not to the shop's backend. */
  hasOwnBackend?: boolean
  /** Adds a connection. */
  open(): Promise<Connection>
  /** Left out, a reply must be the JSON-RPC result that the call's own `check` describes. */
  checker?(call: Call): (reply: Buffer, id: number) => void
}

export interface Connection {
  line: Line
  /** Builds a call's request ahead of time; the function that it returns puts in the id. */
  prepare(call: Call): (id: number) => Buffer
}

function toolCall(call: Call, _meta?: object): string {
  return rpc('tools/call', { name: call.tool, arguments: call.arguments, _meta })
}

const printedCalls = new WeakMap<Call, string>()

function poster(endpoint: Endpoint): Connection['prepare'] {
  return (call) => {
    const json = remember(printedCalls, call, () => toolCall(call))
    return stamper(httpRequest('POST', endpoint, json))
  }
}

/** Streamable HTTP after a handshake and a list. Each connection asks `credentials` for its own. */
export function httpClient(child: Child, server: Endpoint, credentials?: () => Promise<Headers>): Client {
  async function open(): Promise<Connection> {
    const { line, endpoint, ask } = await openSession({ ...server, headers: await credentials?.() })
    await ask('tools/list', {})
    return { line, prepare: poster(endpoint) }
  }
  return { child, open }
}

/** Revision 2026-07-28: no handshake, and each request describes itself in `_meta` and in headers. */
export function statelessClient(child: Child, server: Endpoint): Client {
  const revision = '2026-07-28'
  const meta = {
    'io.modelcontextprotocol/protocolVersion': revision,
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': CLIENT,
  }
  const prepare: Connection['prepare'] = (call) => {
    const headers = { 'mcp-protocol-version': revision, 'mcp-method': 'tools/call', 'mcp-name': call.tool }
    return stamper(httpRequest('POST', { ...server, headers }, toolCall(call, meta)))
  }
  return { child, open: async () => ({ line: await openHttpLine(server.port), prepare }) }
}

export async function stdioClient(child: Child): Promise<Client> {
  const line = stdioLine(child)
  const id = nextId()
  await line.exchange(Buffer.from(`${rpc('initialize', INITIALIZE, id)}\n`), id)
  child.process.stdin?.write(`${INITIALIZED}\n`)
  return { child, open: async () => ({ line, prepare: (call) => stamper(Buffer.from(`${toolCall(call)}\n`)) }) }
}

/** The peer answers a call with 202 and sends the result on the session's GET stream. A call ends when both are in. */
export function peerClient(child: Child, server: Endpoint): Client {
  async function open(): Promise<Connection> {
    const { line: posts, endpoint, ask } = await openSession(server)
    const stream = await openHttpLine(server.port)
    // It holds back the stream's headers, and drops results until it has the stream. The list gives it time.
    stream.exchange(httpRequest('GET', endpoint)).catch(() => {})
    await ask('tools/list', {})
    const line: Line = {
      async exchange(request: Buffer): Promise<Buffer> {
        const [event] = await Promise.all([stream.next(), posts.exchange(request)])
        return event.subarray('data: '.length)
      },
      close(): void {
        posts.close()
        stream.close()
      },
    }
    return { line, prepare: poster(endpoint) }
  }
  return { child, open, checker: (call) => replyChecker(roundedText(call.body)) }
}

/** Asks for the backend's own path, and expects its own bytes. */
export function passThroughClient(child: Child, port: number): Client {
  const prepare: Connection['prepare'] = ({ route }) => {
    const request = httpRequest('GET', { port, path: route.slice('GET '.length) })
    return () => request
  }
  const checker: Client['checker'] = (call) => (reply) => assert.ok(reply.equals(call.body), 'The body differs.')
  return { child, checker, open: async () => ({ line: await openHttpLine(port), prepare }) }
}
