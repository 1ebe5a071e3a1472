// The HTTP+SSE transport of 2024-11-05: all messages come on one stream, whose first event says where to post.
import { wireToBytes } from '../../../json/wire.ts'
import { type UpstreamFailure, unanswered, unsent } from './failure.ts'
import { type HttpOptions, HttpRequests, PATIENCE_MS } from './http.ts'
import { type Reply, refusalOf } from './reply.ts'
import type { Headers, Outgoing, Pending, Receiver, Transport } from './transport.ts'

export class SseTransport extends HttpRequests implements Transport {
  readonly kind = 'sse'
  readonly isStateful = true
  readonly #hasEndpoint: Promise<void>
  #stream: Reply | undefined

  constructor(options: HttpOptions, receiver: Receiver, headers: Headers) {
    super(options, receiver)
    this.#hasEndpoint = new Promise((resolve) => this.#open(headers, resolve, 0))
  }

  #open(headers: Headers, onEndpoint: () => void, redirects: number): void {
    const { origin } = this.options.url
    const onEvent = (name: string, data: string): void => {
      if (name !== 'endpoint') return
      const endpoint = URL.parse(data, origin + this.path)
      // The credentials would go along.
      if (endpoint?.origin !== origin) this.receiver.end(unsent('names an endpoint on another origin'))
      else {
        this.path = endpoint.pathname + endpoint.search
        onEndpoint()
      }
    }
    const onEnd = (reply: Reply, failure?: UpstreamFailure): void => {
      if (this.follow(reply, redirects)) this.#open(headers, onEndpoint, redirects + 1)
      else this.receiver.end(failure ?? (reply.isStream ? unanswered('closed its stream') : refusalOf(reply)))
    }
    this.#stream = this.dispatch('GET', headers, undefined, { onEvent, onEnd })
  }

  async request({ body, headers }: Outgoing, pending: Pending): Promise<void> {
    await this.#hasEndpoint
    if (pending.isSettled) return
    const onEnd = (reply: Reply, failure?: UpstreamFailure): void => {
      if (failure || !reply.isSuccess)
        pending.fail(failure ?? refusalOf(reply, reply.status === 404 ? 'reopen' : undefined))
    }
    const reply = this.dispatch('POST', headers, wireToBytes(body), { onEnd })
    pending.onSettled = () => reply.abortAfter(PATIENCE_MS)
  }

  async close(): Promise<void> {
    this.#stream?.abort()
  }
}
