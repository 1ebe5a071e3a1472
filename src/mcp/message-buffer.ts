import { ByteBuffer } from '../base/byte-buffer.ts'
import type { Wire } from '../json/wire.ts'
import { readId } from './message.ts'

/** What the two ends of a message tell, where it is too large or too deep to parse. */
export interface UnreadMessage {
  /** Without it in the refusal, a client would wait until its timeout. */
  id: Wire | undefined
  isCall: boolean
}

/** How much of each end of a message is looked at. */
const EDGE = 512

const PLAIN = String.raw`\s*(?:"[ !#-[\]-~]*"|0|-?[1-9]\d{0,14})\s*`
const OTHER_MEMBER = String.raw`\s*"(?:jsonrpc|method)"\s*:${PLAIN}`
const ID_AT_HEAD = new RegExp(String.raw`^\s*\{(?:${OTHER_MEMBER},)*\s*"id"\s*:(${PLAIN}),`)
const ID_AT_TAIL = new RegExp(String.raw`,\s*"id"\s*:(${PLAIN})(?:,${OTHER_MEMBER})*\}\s*$`)
const CALL = /"method"\s*:\s*"tools\/call"/

/** The id and the method stand before or after `params`, and so near one end. */
export function readEdges(start: Buffer, end = start): UnreadMessage {
  const [head, tail] = [start.toString('latin1', 0, EDGE), end.subarray(-EDGE).toString('latin1')]
  const id = (ID_AT_HEAD.exec(head) ?? ID_AT_TAIL.exec(tail))?.[1]
  return { id: id ? readId(JSON.parse(id)) : undefined, isCall: CALL.test(head) || CALL.test(tail) }
}

/** Collects one message. Once it is discarded only its two ends are kept, so it takes no memory. */
export class MessageBuffer {
  readonly #bytes: ByteBuffer
  #head: Buffer | undefined

  constructor(reusesMemory = false) {
    this.#bytes = new ByteBuffer(reusesMemory)
  }

  get size(): number {
    return this.#bytes.size
  }

  get isDiscarded(): boolean {
    return this.#head !== undefined
  }

  add(piece: Buffer): void {
    this.#bytes.add(piece)
    if (this.#head) this.discard()
  }

  discard(): void {
    const held = this.#bytes.take()
    this.#head ??= Buffer.from(held.subarray(0, EDGE))
    this.#bytes.add(Buffer.from(held.subarray(-EDGE)))
  }

  /** Returns the message, or what its ends tell if it was discarded, and starts on the next. */
  take(): Buffer | UnreadMessage {
    const [head, bytes] = [this.#head, this.#bytes.take()]
    this.#head = undefined
    return head ? readEdges(head, bytes) : bytes
  }
}
