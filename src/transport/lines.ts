// stdio's framing: one message to a line.
import type { Readable, Writable } from 'node:stream'
import type { Spliced } from '../json/splice.ts'
import { MessageBuffer, type UnreadMessage } from '../mcp/message-buffer.ts'

const NEWLINE = 0x0a
const MOST_JOINED = 256 * 1024

interface LineHandlers {
  /** Whether `onLine` is done with a line when it returns, so that the next can take its memory. */
  keepsNoLine?: boolean
  maxSize(): number
  onLine(line: Buffer): void
  onTooLong(message: UnreadMessage): void
}

/** Cuts bytes into lines, and skips blank ones. A line past the limit is dropped as it comes, so it takes no memory. */
export class LineSplitter {
  readonly #handlers: LineHandlers
  readonly #line: MessageBuffer

  constructor(handlers: LineHandlers) {
    this.#handlers = handlers
    this.#line = new MessageBuffer(handlers.keepsNoLine)
  }

  push(chunk: Buffer): void {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#add(chunk.subarray(start, end))
      this.endLine()
      start = end + 1
    }
    if (start < chunk.length) this.#add(chunk.subarray(start))
  }

  #add(piece: Buffer): void {
    this.#line.add(piece)
    if (this.#line.size > this.#handlers.maxSize()) this.#line.discard()
  }

  endLine(): void {
    const line = this.#line.take()
    if (!Buffer.isBuffer(line)) this.#handlers.onTooLong(line)
    else if (line.some((byte) => byte > 0x20)) this.#handlers.onLine(line)
  }
}

/** Writes one message to a line. The small messages of one turn of the event loop go out in one write. */
export class LineWriter {
  readonly #output: Writable
  readonly #input: Readable
  #unsent = ''

  /** A client that does not read is not read from, and one that has gone is not waited for. */
  constructor(output: Writable, input: Readable) {
    this.#output = output.on('drain', () => input.resume()).on('error', () => input.destroy())
    this.#input = input
  }

  /** The bytes that the reader has yet to take. */
  get backlog(): number {
    return this.#output.writableLength
  }

  readonly send = (message: Spliced): void => {
    if (this.#unsent === '') setImmediate(() => this.#flush())
    for (const piece of [message, '\n'].flat()) {
      this.#unsent += piece
      if (this.#unsent.length > MOST_JOINED) this.#flush()
    }
  }

  #flush(): void {
    if (this.#unsent && !this.#output.write(this.#unsent, 'latin1')) this.#input.pause()
    this.#unsent = ''
  }

  /** Settles once all that was sent so far is written. */
  async written(): Promise<void> {
    this.#flush()
    await new Promise((resolve) => this.#output.write('', resolve))
  }
}
