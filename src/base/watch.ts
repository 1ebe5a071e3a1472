import { type Stats, unwatchFile, watchFile } from 'node:fs'

/** A description may have thousands of files, so all but the first few are looked at less often. */
const FEW = 16
const INTERVAL_MS = { few: 100, many: 1000 }
/** Longer than the interval, so that a file is seen to be at rest before it is read. */
const SETTLING_MS = 150

/** Polls by path, which sees a rename, a swapped symlink and a network mount as well as a plain write. */
export class Watcher {
  readonly #paths = new Set<string>()
  readonly #onChange: () => void
  #settling: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(onChange: () => void) {
    this.#onChange = onChange
  }

  readonly #notice = (now: Stats, before: Stats): void => {
    // Node reports a file that is missing from the start as if it had changed.
    if (now.nlink === 0 && before.nlink === 0) return
    clearTimeout(this.#settling)
    this.#settling = setTimeout(this.#onChange, SETTLING_MS).unref()
  }

  /** Call it before reading the file, so that no change falls between the two. */
  add(path: string): void {
    if (this.#isClosed || this.#paths.has(path)) return
    this.#paths.add(path)
    watchFile(
      path,
      { persistent: false, interval: this.#paths.size > FEW ? INTERVAL_MS.many : INTERVAL_MS.few },
      this.#notice,
    )
  }

  close(): void {
    this.#isClosed = true
    clearTimeout(this.#settling)
    for (const path of this.#paths) unwatchFile(path, this.#notice)
  }
}
