import type { Reason } from '../core/reason.ts'

export type ErrorCode =
  | 'invalid_arguments'
  | 'invalid_config'
  | 'invalid_document'
  | 'invalid_json'
  | 'invalid_usage'
  | 'backend_failed'
  | 'cannot_listen'
  | 'limit_exceeded'

interface ErrorDetails {
  /** The place of the mistake: a file and line, or a pointer into a document. */
  at?: string
  cause?: unknown
  /** How a call that ends in it is recorded, where its code or cause does not say. */
  reason?: Reason
}

/** A failure that its reader can act on. Any other error is a bug of ours, to be logged and masked. */
export class FerruleError extends Error {
  readonly code: ErrorCode
  readonly reason: Reason | undefined
  readonly at: string | undefined

  constructor(code: ErrorCode, message: string, { at, cause, reason }: ErrorDetails = {}) {
    super(at ? `${at}: ${message}` : message, { cause })
    this.name = 'FerruleError'
    this.code = code
    this.reason = reason
    this.at = at
  }

  /** One for each mistake. A line break within one comes from outside text. */
  get lines(): string[] {
    return [this.message]
  }
}

/** Several mistakes, each on a line of the message. */
export class ErrorList extends FerruleError {
  readonly #lines: string[]

  constructor(lines: string[]) {
    super('invalid_config', lines.join('\n'))
    this.#lines = lines
  }

  override get lines(): string[] {
    return this.#lines
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The first system or library code along the chain of causes. Unlike a message, it never holds an address. */
export function causeCodeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined
  return causeCodeOf(error.cause) ?? ('code' in error && typeof error.code === 'string' ? error.code : undefined)
}

/** Makes the error for a mistake in the config, given the keys that lead to it. */
export type ErrorAt = (path: readonly PropertyKey[], message: string) => FerruleError

export function errorsUnder(errorAt: ErrorAt, ...above: PropertyKey[]): ErrorAt {
  return (path, message) => errorAt([...above, ...path], message)
}
