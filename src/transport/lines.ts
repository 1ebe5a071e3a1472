import { Gathered } from '../base/gathered.ts'

const NEWLINE = 0x0a

/** Cuts bytes into lines. A line past the limit is reported at once and dropped as it comes, so it takes no memory. */
export class LineSplitter {
  readonly #maxSize: () => number
  readonly #onLine: (line: Buffer) => void
  readonly #onTooLong: () => void
  readonly #line = new Gathered()
  #isTooLong = false

  constructor(maxSize: () => number, onLine: (line: Buffer) => void, onTooLong: () => void) {
    this.#maxSize = maxSize
    this.#onLine = onLine
    this.#onTooLong = onTooLong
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
    if (this.#isTooLong) return
    this.#line.add(piece)
    if (this.#line.size <= this.#maxSize()) return
    this.#line.take()
    this.#isTooLong = true
    this.#onTooLong()
  }

  endLine(): void {
    const line = this.#line.take()
    this.#isTooLong = false
    if (line.some((byte) => byte > 0x20)) this.#onLine(line)
  }
}
