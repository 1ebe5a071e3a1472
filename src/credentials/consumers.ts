import { type ErrorAt, FerruleError } from '../base/error.ts'
import { remember } from '../base/lazy.ts'
import type { CredentialContext, SharedCredentials } from '../config/credentials.ts'
import type { Caller } from '../core/caller.ts'
import { ownValue } from '../json/value.ts'

/** What a source makes of the credentials that consumers have for its API. */
export class ConsumerCredentials<T> {
  readonly #api: string
  readonly #byText = new Map<string, T>()
  readonly #byObject = new WeakMap<SharedCredentials, T | undefined>()

  constructor(
    { name, consumerCredentials }: CredentialContext,
    errorAt: ErrorAt,
    compile: (given: SharedCredentials, errorAt: ErrorAt) => T,
  ) {
    this.#api = name
    for (const [consumer, given] of Object.entries(consumerCredentials)) {
      const ownErrorAt: ErrorAt = ([, key], message) =>
        errorAt([], `consumers.${consumer}.credentials.${name}.${String(key)}: ${message}`)
      remember(this.#byText, JSON.stringify(given), () => compile(given, ownErrorAt))
    }
  }

  get all(): T[] {
    return [...this.#byText.values()]
  }

  /** Nothing for a caller who has none. The caller says which it has, since its config may be newer than the API's. */
  of({ credentials }: Caller): T | undefined {
    const given = credentials && ownValue(credentials, this.#api)
    if (!given) return undefined
    const compiled = remember(this.#byObject, given, () => this.#byText.get(JSON.stringify(given)))
    if (compiled) return compiled
    throw new FerruleError('backend_failed', `Your credential for "${this.#api}" is not loaded yet. Nothing was sent.`)
  }
}
