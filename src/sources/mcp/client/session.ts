// JSON-RPC with one server over one transport: which request each of its messages belongs to.
import { isUtf8 } from 'node:buffer'
import { VERSION } from '../../../base/package.ts'
import { clip } from '../../../base/text.ts'
import { memberOf, parseWire, readMembers } from '../../../json/members.ts'
import { type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import { toWire, type Wire, wire } from '../../../json/wire.ts'
import { readEdges } from '../../../mcp/message-buffer.ts'
import { META, MODERN } from '../../../mcp/revisions.ts'
import { disconnected, UpstreamFailure, unanswered } from './failure.ts'
import { encodeHeader } from './mirrored-headers.ts'
import { tooLarge } from './reply.ts'
import { type Listener, Request } from './request.ts'
import { Throttle } from './throttle.ts'
import type { Headers, Outgoing, Pending, Receiver, Transport } from './transport.ts'

export const CLIENT_INFO = { name: 'ferrule', version: VERSION }

/** The extension for MCP Apps. Without it, some servers leave the pages out of their tools. */
export const EXTENSIONS = { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } }

/** A server may list fewer tools to a client that lacks these. Roots are left out: they can widen what a server opens. */
export const CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: { tools: {} }, extensions: EXTENSIONS }

export interface Message {
  method: string
  params: JsonObject
  /** The start of its `_meta`. */
  meta?: JsonObject
  wantsProgress?: boolean
  logLevel?: string
  /** The rest is written only for a server of 2026-07-28. */
  capabilities?(): JsonObject
  /** Whether the caller takes log messages though it has named no level. */
  wantsLogs?: boolean
  mirrored?: readonly [string, string][]
}

export interface SessionOptions {
  maxSize: number
  maxJsonDepth: number
  /** The latest, for the messages that no call sends. */
  headers(): Headers
  /** Hides the gateway's secrets in a message. */
  mask(message: Buffer): Buffer
  onNotification(method: string, params: JsonObject): void
  /** Something came that is no message. */
  onRubbish(text: string): void
  onStream(failure?: UpstreamFailure): void
  onEnd(session: Session, failure: UpstreamFailure): void
}

/** A server may go on with a request that was given up, and send messages for it. */
const GIVEN_UP_MS = 60_000
const MOST_OPEN_QUESTIONS = 1024
const NOBODY_TO_ASK = { error: { code: -32603, message: 'The gateway cannot tell which caller this request is for.' } }

export class Session implements Receiver {
  readonly transport: Transport
  /** Unset until the handshake has agreed on one. */
  revision: string | undefined
  /** The result of the handshake, or of `server/discover`. */
  about: JsonObject = {}
  /** Whether it has answered a caller's request. */
  hasServed = false
  /** Set once it has ended. */
  failure: UpstreamFailure | undefined
  readonly #options: SessionOptions
  /** Not a `Map`, whose discarded tables would carry every request into the old generation. */
  readonly #requests: Request[] = []
  /** The server's own requests that wait for an answer. Those on different streams may have one id. */
  readonly #questions = new Set<{ id: Wire; listener: Listener | undefined }>()
  /** Until when each owner's requests that were given up may still cause messages. */
  readonly #givenUp = new Map<unknown, number>()
  readonly #throttle = new Throttle()
  /** Unset for the rest of the chunk that ends a response. */
  #bytesSinceResponse: number | undefined = 0
  #lastId = 0
  #isRetired = false
  #closed = Promise.resolve()

  constructor(connect: (receiver: Receiver) => Transport, options: SessionOptions) {
    this.#options = options
    this.transport = connect(this)
  }

  get isModern(): boolean {
    return this.revision === MODERN
  }

  /** Whether the server has declared a capability, or one of its options. */
  offers(capability: string, option?: string): boolean {
    const declared = objectOf(this.about.capabilities)[capability]
    return Boolean(option ? objectOf(declared)[option] : declared)
  }

  request(message: Message, headers: Headers, timeout: number, listener?: Listener): Request {
    const request = new Request(++this.#lastId, timeout, listener, this.#onRequestEnd)
    this.#requests.push(request)
    if (this.failure) request.fail(new UpstreamFailure(this.failure.what, { wasSent: false }))
    else this.transport.request(this.#write(request.id, message, headers), request)
    return request
  }

  #write(id: number, message: Message, given: Headers): Outgoing {
    const { method, params, wantsProgress, capabilities, logLevel, mirrored } = message
    const headers = this.transport.kind === 'stdio' ? {} : this.#withRevision(given)
    let meta = wantsProgress ? { ...message.meta, progressToken: id } : message.meta
    if (this.isModern) {
      meta = {
        ...meta,
        [META.version]: MODERN,
        [META.clientInfo]: CLIENT_INFO,
        [META.capabilities]: capabilities?.() ?? CAPABILITIES,
        [META.logLevel]: logLevel ?? (message.wantsLogs ? 'debug' : undefined),
      }
      headers['mcp-method'] = method
      const name = stringOf(params.name ?? params.uri)
      if (name !== undefined) headers['mcp-name'] = encodeHeader(name)
      for (const [header, value] of mirrored ?? []) headers[header] = encodeHeader(value)
    }
    const body = toWire({ jsonrpc: '2.0', id, method, params: meta ? { ...params, _meta: meta } : params })
    return { body, headers, opensSession: method === 'initialize' }
  }

  #withRevision(headers = this.#options.headers()): Record<string, string> {
    return this.revision ? { ...headers, 'mcp-protocol-version': this.revision } : { ...headers }
  }

  notify(method: string, params?: JsonObject): Promise<void> {
    return this.#tell(toWire({ jsonrpc: '2.0', method, params }))
  }

  async #tell(body: Wire): Promise<void> {
    if (!this.failure) await this.transport.notify({ body, headers: this.#withRevision() })
  }

  async listen(): Promise<void> {
    await this.transport.listen?.(() => this.#withRevision())
  }

  readonly #onRequestEnd = (request: Request, isGivenUp: boolean): void => {
    const { id, listener } = request
    this.#requests.splice(this.#requests.indexOf(request), 1)
    if (this.#isRetired) this.closeWhenIdle()
    if (!isGivenUp || this.revision === undefined) return
    // There, closing the request's stream has said it.
    if (this.isModern && this.transport.kind === 'http') return
    if (listener) {
      this.#forgetOldRequests()
      this.#givenUp.set(listener.owner, performance.now() + GIVEN_UP_MS)
    }
    void this.notify('notifications/cancelled', { requestId: id })
  }

  #forgetOldRequests(): void {
    for (const [owner, until] of this.#givenUp) if (until < performance.now()) this.#givenUp.delete(owner)
  }

  /** The request that a message with no stream of its own is taken to be for. It is never another owner's. */
  #likelyCause(): Request | undefined {
    this.#forgetOldRequests()
    const calls = this.#requests.filter(({ listener }) => listener)
    const owners = new Set([...this.#givenUp.keys(), ...calls.map(({ listener }) => listener?.owner)])
    if (owners.size !== 1) return undefined
    return calls.findLast(({ openQuestions }) => openQuestions === 0) ?? calls[0]
  }

  receive(received: Buffer, via?: Pending): void {
    const unmasked = isUtf8(received) ? received : Buffer.from(received.toString())
    const bytes = this.#options.mask(unmasked)
    const members = readMembers(bytes, this.#options.maxJsonDepth)
    const id = members && memberOf(members, 'id')?.value
    const method = members && memberOf(members, 'method')
    const request = members && !method && this.#requestNamed(id)
    // A response on another request's stream would go to someone who did not cause it.
    if (request && (via === undefined || via === request)) {
      this.#bytesSinceResponse = undefined
      this.hasServed ||= request.listener !== undefined
      const [result, error] = [memberOf(members, 'result'), memberOf(members, 'error')]
      if (error?.members) request.answer({ error: parseWire(error.value) as JsonObject })
      else if (result?.members) request.answer({ result: result.members, isMasked: bytes !== unmasked })
      else request.fail(unanswered('sent a response with neither a result nor an error'))
      return
    }
    this.#throttle.add(1, bytes.length)
    if (!members) this.#receiveRubbish(bytes, via)
    if (!members || !method) return
    const params = memberOf(members, 'params')
    const message = { method: String(parseWire(method.value)), params: objectOf(params && parseWire(params.value)) }
    if (id === undefined) this.#receiveNotification(message.method, message.params, via as Request | undefined)
    else void this.#receiveRequest(id, message, via as Request | undefined)
  }

  /** Some servers write a number back as a string. */
  #requestNamed(id: unknown): Request | undefined {
    const number = Number(typeof id === 'string' && id[0] === '"' ? id.slice(1, -1) : id)
    return this.#requests.find((request) => request.id === number)
  }

  #receiveRubbish(bytes: Buffer, via: Pending | undefined): void {
    const isResponse = bytes.includes('"result"') && !bytes.subarray(0, 64).includes('"method"')
    const request = isResponse ? (this.#requestNamed(readEdges(bytes).id) ?? via) : undefined
    request?.fail(unanswered('sent a response that is not JSON, or is nested too deep (max_json_depth)'))
    if (!via) this.#options.onRubbish(clip(bytes.toString('utf8', 0, 1000), 200))
  }

  #receiveNotification(method: string, params: JsonObject, via: Request | undefined): void {
    if (method === 'notifications/progress') {
      const request = this.#requestNamed(params.progressToken)
      request?.extend()
      request?.listener?.onProgress(params)
    } else if (method === 'notifications/message') (via ?? this.#likelyCause())?.listener?.onLog(params)
    else if (method === 'notifications/cancelled') {
      const id = toWire(params.requestId ?? null)
      for (const question of this.#questions) if (question.id === id) question.listener?.onQuestionWithdrawn(id)
    } else this.#options.onNotification(method, params)
  }

  async #receiveRequest(
    id: Wire,
    question: { method: string; params: JsonObject },
    via: Request | undefined,
  ): Promise<void> {
    if (this.#questions.size >= MOST_OPEN_QUESTIONS) return
    const request = question.method === 'ping' ? undefined : (via ?? this.#likelyCause())
    let answer: JsonObject = question.method === 'ping' ? { result: {} } : NOBODY_TO_ASK
    const open = { id, listener: request?.listener }
    this.#questions.add(open)
    if (request?.listener) {
      request.openQuestions += 1
      answer = await request.listener.onQuestion(id, question)
      request.openQuestions -= 1
      request.extend()
    }
    await this.#tell(wire`{"jsonrpc":"2.0","id":${id},${toWire(answer).slice(1) as Wire}`)
    this.#questions.delete(open)
  }

  receiveTooLarge(id: Wire | undefined): void {
    const request = this.#requestNamed(id)
    if (request) request.fail(tooLarge(this.#options.maxSize))
    else this.#options.onRubbish('(a line past max_response_size)')
  }

  pauseAfter(size: number): number {
    // Bytes that make no message count too, once they are more than any response could take.
    this.#bytesSinceResponse = (this.#bytesSinceResponse ?? -size) + size
    if (this.#bytesSinceResponse > (this.#requests.length > 0 ? this.#options.maxSize : 0)) this.#throttle.add(0, size)
    return this.#throttle.takePause()
  }

  onStream(failure?: UpstreamFailure): void {
    this.#options.onStream(failure)
  }

  end(failure: UpstreamFailure): void {
    void this.close(failure)
  }

  closeWhenIdle(): void {
    this.#isRetired = true
    if (this.#requests.length === 0) void this.close()
  }

  /** Settles once its process has exited, or its server has been told. */
  close(failure = disconnected(true)): Promise<void> {
    if (this.failure) return this.#closed
    this.failure = failure
    this.#closed = this.transport.close(this.#withRevision())
    for (const request of [...this.#requests]) request.fail(failure)
    this.#options.onEnd(this, failure)
    return this.#closed
  }
}
