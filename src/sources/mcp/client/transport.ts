import type { MemoryBudget } from '../../../core/memory.ts'
import type { Wire } from '../../../json/wire.ts'
import type { UpstreamFailure } from './failure.ts'

/** Names are in lower case. */
export type Headers = Readonly<Record<string, string>>

export interface Outgoing {
  body: Wire
  /** Only HTTP sends them. */
  headers: Headers
  /** Whether its reply may name a session. */
  opensSession?: boolean
}

/** A request that waits for its response, as a transport sees it. */
export interface Pending {
  readonly id: number
  readonly isSettled: boolean
  /** Set by a transport that holds a stream for the request, which it then lets go of. */
  onSettled?: (isAnswered: boolean) => void
  fail(failure: UpstreamFailure): void
}

/** What a transport tells its session. */
export interface Receiver {
  /** `via` is the request on whose own stream the message came. */
  receive(message: Buffer, via?: Pending): void
  /** A message past `max_response_size`, with its id where that could be read. */
  receiveTooLarge(id: Wire | undefined): void
  /** How many milliseconds to stop reading after a chunk of this size, to slow a flood down. */
  pauseAfter(size: number): number
  /** The stream for messages that belong to no request has failed, or with no failure is open again. */
  onStream(failure?: UpstreamFailure): void
  /** The transport has ended for good. */
  end(failure: UpstreamFailure): void
}

export interface Transport {
  readonly kind: 'stdio' | 'http' | 'sse'
  /** Whether the server keeps something for this transport: a process, a stream or a session. */
  readonly isStateful: boolean
  /** Sends a request. What becomes of it is told to the receiver, or to `pending`. */
  request(message: Outgoing, pending: Pending): void
  /** Sends a notification or a response. It settles once the server has taken it or failed to, and never rejects. */
  notify(message: Outgoing): Promise<void>
  /** Opens the channel for messages that belong to no request, where that is a step of its own. */
  listen?(headers: () => Headers): Promise<void>
  close(headers: Headers): Promise<void>
}

export interface MessageLimits {
  maxSize: number
  /** Of all large messages that are being received. */
  budget: MemoryBudget
}
