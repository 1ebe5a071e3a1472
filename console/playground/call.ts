// A tool's last call. The gateway keeps its transcript, so the page can take it up after a reload or a lost connection.
import { useLayoutEffect, useState } from 'preact/hooks'
import { type ApiError, type Attempt, ask, type Transcript } from '../api.ts'
import { currentToken } from '../token.ts'
import { load, save } from './storage.ts'

export interface CallState {
  /** What was asked for, which a confirmation sends. */
  attempt?: Attempt
  transcript?: Transcript
  isBusy?: boolean
  isDisconnected?: boolean
  error?: string
}

const RETRY_MS = 1000
const RESTARTED = 'The gateway restarted before it answered. If the call was sent, it may have taken effect.'
const JUST_SENT: Transcript = { state: 'waiting', message: '', exchanges: [] }

const calls = new Map<string, LastCall>()

export class LastCall {
  state: CallState = {}
  onChange = (): void => {}
  readonly #key: string
  #id: string | undefined

  constructor(key: string) {
    this.#key = key
    const saved = load<{ id: string; isWaiting: boolean }>(key)
    if (!saved) return
    this.#id = saved.id
    this.state = { isBusy: true, transcript: saved.isWaiting ? JUST_SENT : undefined }
    this.#follow(this.#poll())
  }

  #set(state: CallState): void {
    this.state = state
    save(this.#key, state.error ? null : { id: this.#id, isWaiting: state.transcript?.state === 'waiting' })
    this.onChange()
  }

  #poll(): Promise<Transcript> {
    return ask(`call?id=${this.#id}`)
  }

  async #follow(first: Promise<Transcript>): Promise<void> {
    for (let answer = first; ; answer = this.#poll()) {
      try {
        const transcript = await answer
        this.#set({ attempt: this.state.attempt, transcript, isBusy: transcript.state === 'waiting' })
        if (!this.state.isBusy) return
      } catch (error) {
        const { status, message } = error as ApiError
        if (status !== 'unreachable') return this.#set({ error: status === 401 ? RESTARTED : message })
        this.#set({ ...this.state, isDisconnected: true })
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
      }
    }
  }

  /** `isSent` says that it goes to the backend without a further question. */
  start(action: 'call' | 'preview', attempt: Attempt, isSent: boolean): void {
    if (this.state.isBusy) return
    this.#id = crypto.getRandomValues(new Uint32Array(3)).join('-')
    const shown = attempt.isConfirmed ? this.state.transcript : undefined
    this.#set({ attempt, isBusy: true, transcript: isSent ? { ...JUST_SENT, ...shown, state: 'waiting' } : undefined })
    this.#follow(ask(action, { ...attempt, id: this.#id }))
  }

  dismiss(): void {
    this.#set({ transcript: this.state.transcript })
  }

  /** If this fails, the call still shows as waiting. */
  cancel(): void {
    ask(`cancel?id=${this.#id}`, {}).catch(() => {})
  }
}

export function useLastCall(tool: string): LastCall {
  // A new token is another process, which knows nothing of earlier calls.
  const key = `call ${currentToken()} ${tool}`
  const call = calls.get(key) ?? new LastCall(key)
  calls.set(key, call)
  const [, setState] = useState(call.state)
  useLayoutEffect(() => {
    call.onChange = () => setState(call.state)
  }, [call])
  return call
}
