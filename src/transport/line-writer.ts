import type { Readable, Writable } from 'node:stream'
import { joined, type Spliced } from '../json/splice.ts'

/** Writes one message to a line. The messages of one turn of the event loop go out in one write. */
export class LineWriter {
  readonly #output: Writable
  readonly #input: Readable
  #unsent = ''

  /** A client that does not read is not read from, and one that has gone is not waited for. */
  constructor(output: Writable, input: Readable) {
    this.#output = output.on('drain', () => input.resume()).on('error', () => input.destroy())
    this.#input = input
  }

  readonly send = (message: Spliced): void => {
    if (this.#unsent === '') setImmediate(() => this.#flush())
    this.#unsent += `${joined(message)}\n`
    if (this.#unsent.length > this.#output.writableHighWaterMark) this.#flush()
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
