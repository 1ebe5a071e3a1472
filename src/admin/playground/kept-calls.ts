import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { Refusal } from '../../core/refusal.ts'
import type { Transcript } from '../views.ts'
import type { PlaygroundCall } from './call.ts'

/** A request for a call that takes longer gets the transcript so far, and the page asks again. */
const LONGEST_WAIT_MS = 500
const KEPT = { max: 100, maxSize: 64 * 2 ** 20, ttl: 3_600_000, ttlAutopurge: true }
const KEPT_IDS = 10_000

/** The playground's calls by their ids, for a page that was reloaded or lost its connection. */
export class KeptCalls {
  readonly #running = new Map<string, { call: PlaygroundCall; ending: Promise<Transcript> }>()
  readonly #ended = new LRUCache<string, Transcript>({ ...KEPT, sizeCalculation: (one) => JSON.stringify(one).length })
  /** Whether each id was taken up. One that the page was told was not must never be, however late it arrives. */
  readonly #isTakenUp = new LRUCache<string, boolean>({ max: KEPT_IDS })

  start(call: PlaygroundCall, action: 'call' | 'preview'): Promise<Transcript> {
    const { id } = call
    // A browser may repeat a request whose connection broke.
    if (this.#isTakenUp.has(id)) return this.transcriptOf(id)
    this.#isTakenUp.set(id, true)
    const ending = call[action]()
      .then(() => {
        const { transcript } = call
        this.#ended.set(id, transcript)
        return transcript
      })
      .finally(() => this.#running.delete(id))
    this.#running.set(id, { call, ending })
    return action === 'preview' ? ending : this.transcriptOf(id)
  }

  async transcriptOf(id: string): Promise<Transcript> {
    const running = this.#running.get(id)
    if (running) {
      const { call, ending } = running
      const ended = await Promise.race([ending, sleep(LONGEST_WAIT_MS)])
      const transcript = ended ?? call.transcript
      return transcript.state === 'waiting' ? transcript : ending
    }
    const ended = this.#ended.get(id)
    if (ended) return ended
    if (this.#isTakenUp.get(id))
      throw new Refusal('not_found', 'The last call has ended. Its result is no longer kept.')
    this.#isTakenUp.set(id, false)
    throw new Refusal('not_found', 'The call never reached the gateway, so nothing was sent.')
  }

  cancel(id: string): Promise<Transcript> {
    this.#running.get(id)?.call.cancel()
    return this.transcriptOf(id)
  }
}
