const WINDOW_MS = 100
const MOST_IN_WINDOW = 1000
const LONGEST_PAUSE_MS = 2000
/** So many bytes count as one message. */
const BYTES_PER_MESSAGE = 512

/** Slows down a server that sends more than it was asked for, so that reading it leaves time for everything else. */
export class Throttle {
  #windowStart = 0
  #load = 0

  add(messages: number, bytes: number): void {
    this.#load += messages + bytes / BYTES_PER_MESSAGE
  }

  /** The milliseconds for which reading should stop now, mostly none. */
  takePause(): number {
    if (this.#load <= MOST_IN_WINDOW) return 0
    const now = performance.now()
    const pause = Math.min((this.#load / MOST_IN_WINDOW) * WINDOW_MS - (now - this.#windowStart), LONGEST_PAUSE_MS)
    this.#windowStart = now + Math.max(pause, 0)
    this.#load = 0
    return Math.max(pause, 0)
  }
}

export function pauseReading(source: { pause(): unknown; resume(): unknown }, milliseconds: number): void {
  if (milliseconds === 0) return
  source.pause()
  setTimeout(() => source.resume(), milliseconds).unref()
}
