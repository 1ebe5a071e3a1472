const EMPTY = Buffer.alloc(0)
const LARGEST_SPARE = 2 ** 20

/** Bytes that come in pieces. A list of the pieces would take a hundred times their size if each were one byte. */
export class ByteBuffer {
  size = 0
  #store: Buffer = EMPTY
  #spare: Buffer | undefined

  /** With `reusesMemory`, what is taken lasts only until more is added. */
  constructor(reusesMemory = false) {
    this.#spare = reusesMemory ? EMPTY : undefined
  }

  add(piece: Buffer): void {
    const size = this.size + piece.length
    if (this.size === 0) this.#store = piece
    else {
      if (size > this.#store.length) {
        const larger = this.#allocate(size)
        this.#store.copy(larger, 0, 0, this.size)
        this.#store = larger
      }
      piece.copy(this.#store, this.size)
    }
    this.size = size
  }

  #allocate(size: number): Buffer {
    if (this.#spare && this.#spare.length >= size) return this.#spare
    const larger = Buffer.allocUnsafe(Math.max(size, 2 * this.size))
    if (this.#spare && larger.length <= LARGEST_SPARE) this.#spare = larger
    return larger
  }

  get bytes(): Buffer {
    return this.size === this.#store.length ? this.#store : this.#store.subarray(0, this.size)
  }

  /** Gives all the bytes, and lets go of them. */
  take(): Buffer {
    const { bytes } = this
    this.#store = EMPTY
    this.size = 0
    return bytes
  }
}

export function withoutByteOrderMark(bytes: Buffer): Buffer {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes
}
