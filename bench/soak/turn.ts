import assert from 'node:assert/strict'
import type { Headers } from '../speed/http.ts'
import type { HttpLine } from '../speed/lines.ts'
import { httpRequest, rpc } from '../speed/mcp.ts'
import type { Manner } from './backend.ts'
import { CONSUMERS, keyOf } from './config.ts'

export type Server = 'steady' | 'search' | 'flaky' | 'mcp'

export interface Result {
  isError?: boolean
  content: { text: string }[]
  structuredContent?: unknown
  tools: { name: string; description: string }[]
}

/** One call, by one consumer. Its id is also its message's id and the id of the item that it asks for. */
export class Turn {
  readonly id: number
  readonly consumer: number
  readonly port: number
  readonly #line: HttpLine
  readonly #writes: Uint8Array

  constructor(id: number, port: number, line: HttpLine, writes: Uint8Array) {
    this.id = id
    this.consumer = id % CONSUMERS
    this.port = port
    this.#line = line
    this.#writes = writes
  }

  /** How many times this call reached the backend as a write. */
  get writes(): number {
    return this.#writes[this.id] ?? 0
  }

  params(name: string, manner: Manner = 'plain', more = {}): { name: string; arguments: object } {
    return { name, arguments: { id: this.id, manner, ...more } }
  }

  request(server: Server, method: string, params: object, more: Headers = {}): Buffer {
    const headers = { 'x-api-key': keyOf(this.consumer), 'x-tenant': `tenant-${this.consumer}`, ...more }
    return httpRequest('POST', { port: this.port, path: `/${server}/mcp`, headers }, rpc(method, params, this.id))
  }

  async ask(server: Server, method: string, params: object, headers?: Headers): Promise<Result> {
    const reply = JSON.parse((await this.#line.exchange(this.request(server, method, params, headers))).toString())
    assert.equal(reply.id, this.id)
    return reply.result
  }

  call(server: Server, params: object, headers?: Headers): Promise<Result> {
    return this.ask(server, 'tools/call', params, headers)
  }

  assertOwn(answer: unknown): void {
    const { id, tenant } = answer as { id: number; tenant: string }
    assert.equal(`${id} ${tenant}`, `${this.id} tenant-${this.consumer}`)
  }

  /** A client with a handshake gets a refusal for its scope or its rate as a result. */
  assertNotCarriedOut({ isError, content }: Result, cause: string): void {
    assert.ok(isError && content[0]?.text.includes(cause) && content[0].text.includes('not carried out'))
    assert.equal(this.writes, 0)
  }

  async assertRefused(calling: Promise<unknown>, status: number): Promise<void> {
    await assert.rejects(calling, new RegExp(`HTTP/1.1 ${status} `))
    assert.equal(this.writes, 0)
  }
}
