import { ByteBuffer } from '../base/byte-buffer.ts'
import { EDGE } from '../mcp/edge-id.ts'

const NEWLINE = 0x0a

interface LineHandlers {
  maxSize(): number
  onLine(line: Buffer): void
  /** Gets the two ends of the line. */
  onTooLong(head: Buffer, tail: Buffer): void
}

/** Cuts bytes into lines, and skips blank ones. A line past the limit is dropped as it comes, so it takes no memory. */
export class LineSplitter {
  readonly #handlers: LineHandlers
  readonly #line = new ByteBuffer()
  /** Set once the line is too long. From then on `#line` holds only its tail. */
  #head: Buffer | undefined

  constructor(handlers: LineHandlers) {
    this.#handlers = handlers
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
    if (!this.#head && this.#line.size <= this.#handlers.maxSize()) return
    const held = this.#line.take()
    this.#head ??= Buffer.from(held.subarray(0, EDGE))
    this.#line.add(held.subarray(-EDGE))
  }

  endLine(): void {
    const head = this.#head
    const line = this.#line.take()
    this.#head = undefined
    if (head) this.#handlers.onTooLong(head, line)
    else if (line.some((byte) => byte > 0x20)) this.#handlers.onLine(line)
  }
}
