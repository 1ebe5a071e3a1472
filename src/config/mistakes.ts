import { type ErrorAt, ErrorList, FerruleError } from '../base/error.ts'
import type { KeyPath } from '../base/yaml.ts'
import type { LoadedConfig } from './source.ts'

const MOST_SHOWN = 20

/** A config with one or more mistakes. */
export class InvalidConfig extends ErrorList {
  /** Who may call, if every mistake is under `apis` or `servers`. */
  validPart: LoadedConfig | undefined
}

/** Collects a config's mistakes, so that its writer learns of them all at once. */
export class Mistakes {
  readonly #errorAt: ErrorAt
  /** The first for each key. */
  readonly #messages = new Map<string, string>()

  constructor(errorAt: ErrorAt) {
    this.#errorAt = errorAt
  }

  /** Once this is set, further ones are not shown, so there is no need to look for them. */
  get isFull(): boolean {
    return this.#messages.size > MOST_SHOWN
  }

  readonly add = (path: KeyPath, message: string): void => {
    const key = JSON.stringify(path)
    if (!this.isFull && !this.#messages.has(key)) this.#messages.set(key, this.#errorAt(path, message).message)
  }

  /** Runs a step that throws at its first mistake. */
  attempt(step: () => void): void {
    try {
      step()
    } catch (error) {
      if (!(error instanceof FerruleError)) throw error
      this.#messages.set(error.message, error.message)
    }
  }

  assertNone(): void {
    const shown = [...this.#messages.values()].slice(0, MOST_SHOWN)
    if (shown.length > 0) throw new InvalidConfig(this.isFull ? [...shown, 'There are more mistakes.'] : shown)
  }
}
