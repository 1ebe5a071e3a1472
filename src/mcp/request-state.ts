import { createHash, randomBytes, randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import type { Answers, Question } from '../core/input.ts'
import { Refusal } from '../core/refusal.ts'
import { objectOf, parseJson, printJson } from '../json/value.ts'
import type { Replicas } from '../store/replicas.ts'

/** How long a client may take over a question. */
export const ANSWER_TIMEOUT_MS = 15 * 60_000

const REMEMBERED_STATES = 10_000
const MAX_DEPTH = 2000

interface Contents extends Pick<Question, 'asker' | 'state'> {
  id: string
  /** Of the requests that were made. */
  keys: string[]
  binding: string
  expiresAt: number
}

function invalid(why: string): Refusal {
  return new Refusal('invalid_params', `"requestState" ${why}. Nothing was sent. Make the call again without it.`)
}

/** The `requestState` of 2026-07-28: a question, encrypted, and good for one caller's one request until it expires. */
export class RequestStates {
  readonly #replicas: Replicas
  readonly #configuredSecret: () => string | undefined
  readonly #opened = new LRUCache<string, true>({ maxSize: REMEMBERED_STATES, sizeCalculation: () => 1 })
  /** The last that the replicas agreed on, which serves while Redis is away; else this process's own. */
  #secret: string | undefined

  constructor(replicas: Replicas, configuredSecret: () => string | undefined) {
    this.#replicas = replicas
    this.#configuredSecret = configuredSecret
  }

  async #key(): Promise<Buffer> {
    const shared = this.#configuredSecret() ?? (await this.#replicas.sharedSecret().catch(() => undefined))
    this.#secret = shared ?? this.#secret ?? randomBytes(32).toString('hex')
    return createHash('sha256').update(`requestState 1 ${this.#secret}`).digest()
  }

  async seal({ asker, state, requests }: Question, binding: string): Promise<string> {
    const { CompactEncrypt } = await import('jose/jwe/compact/encrypt')
    const expiresAt = Date.now() + ANSWER_TIMEOUT_MS
    const contents: Contents = { id: randomUUID(), asker, state, keys: Object.keys(requests), binding, expiresAt }
    return new CompactEncrypt(Buffer.from(printJson(contents)))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .encrypt(await this.#key())
  }

  /** Keeps only the responses that were asked for. Throws a refusal unless the state was sealed with this binding. */
  async open(sealed: unknown, responses: unknown, binding: string): Promise<Answers> {
    const { compactDecrypt } = await import('jose/jwe/compact/decrypt')
    const options = { keyManagementAlgorithms: ['dir'] }
    const opened = await compactDecrypt(sealed as string, await this.#key(), options).catch(() => undefined)
    if (!opened) throw invalid('was changed, or is from a replica or a run with another secret')
    const contents = parseJson(Buffer.from(opened.plaintext), MAX_DEPTH) as Contents
    if (contents.binding !== binding) throw invalid('belongs to another caller or request')
    if (contents.expiresAt < Date.now()) throw invalid('has expired')
    const { id, asker, state, keys } = contents
    const isFirst = !this.#opened.has(id)
    this.#opened.set(id, true)
    const asked = Object.entries(objectOf(responses)).filter(([key]) => keys.includes(key))
    return { asker, state, responses: Object.fromEntries(asked), errors: {}, isFirst }
  }
}
