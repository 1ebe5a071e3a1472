import { LOOPBACK } from '../support/child.ts'
import { type Headers, httpMessage } from './http.ts'
import { type HttpLine, openHttpLine } from './lines.ts'
import { printExact } from './payloads.ts'

/** Every id has nine digits, so that a new one can be written over an old one in a prebuilt message. */
const ID_SLOT = 700_000_000
let lastId = ID_SLOT

const REVISION = '2025-11-25'
export const CLIENT = { name: 'bench', version: '1' }
export const INITIALIZE = { protocolVersion: REVISION, capabilities: {}, clientInfo: CLIENT }
export const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}'

export interface Endpoint {
  port: number
  path: string
  headers?: Headers
  /** Whether a reply that is an event stream is read to its end. */
  waitsForEnd?: boolean
}

/** The peer confuses sessions that use the same id, so none is used twice. */
export function nextId(): number {
  return ++lastId
}

export function rpc(method: string, params: object, id = ID_SLOT): string {
  return printExact({ jsonrpc: '2.0', id, method, params })
}

/** Makes copies of a request that was built with no id, each with its own. */
export function stamper(template: Buffer): (id: number) => Buffer {
  const idAt = template.indexOf(`"id":${ID_SLOT}`) + '"id":'.length
  return (id) => {
    const request = Buffer.from(template)
    request.write(`${id}`, idAt, 'latin1')
    return request
  }
}

export function httpRequest(method: string, { port, path, headers }: Endpoint, json = ''): Buffer {
  const common = {
    host: `${LOOPBACK}:${port}`,
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': REVISION,
    ...(json && { 'content-type': 'application/json' }),
  }
  return httpMessage(`${method} ${path} HTTP/1.1`, { ...common, ...headers }, Buffer.from(json))
}

export interface Session {
  line: HttpLine
  /** The endpoint, with the session's id among its headers if the server gave one. */
  endpoint: Endpoint
  ask(method: string, params: object): Promise<Buffer>
}

/** Opens a connection and shakes hands on it. */
export async function openSession(server: Endpoint): Promise<Session> {
  const line = await openHttpLine(server.port, server.waitsForEnd)
  const endpoint = { ...server }
  const ask: Session['ask'] = (method, params) =>
    line.exchange(httpRequest('POST', endpoint, rpc(method, params, nextId())))
  await ask('initialize', INITIALIZE)
  const sessionId = /^mcp-session-id: (\S+)/im.exec(line.head)?.[1]
  if (sessionId) endpoint.headers = { ...server.headers, 'mcp-session-id': sessionId }
  await line.exchange(httpRequest('POST', endpoint, INITIALIZED))
  return { line, endpoint, ask }
}
