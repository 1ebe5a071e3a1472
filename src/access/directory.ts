import { remember } from '../base/lazy.ts'
import type { Caller, Person, RateLimit } from '../core/caller.ts'

/** A consumer, or `oauth` for the bearers of other tokens. */
export interface Subscriber {
  subscriptions: Record<string, { scopes?: string[]; read_only: boolean; rate_limit?: RateLimit }>
  credentials?: Caller['credentials']
}

export interface ConsumerConfig extends Subscriber {
  keys: string[]
  client_ids: string[]
  groups: string[]
  people: string[]
}

export interface Consumer extends ConsumerConfig {
  name: string
  /** Its place in the config. */
  index: number
}

const directories = new WeakMap<object, Directory>()

/** Finds consumers by key, client, group or person. */
export class Directory {
  readonly byKeyDigest = new Map<string, Consumer>()
  readonly byClient = new Map<string | undefined, Consumer>()
  readonly #byTrait = new Map<string, Consumer[]>()

  private constructor(consumers: Record<string, ConsumerConfig>) {
    for (const [index, [name, config]] of Object.entries(consumers).entries()) {
      const consumer = { ...config, name, index }
      for (const digest of config.keys) this.byKeyDigest.set(digest, consumer)
      for (const client of config.client_ids) this.byClient.set(client, consumer)
      const traits = [
        ...config.groups.map((group) => `group ${group}`),
        ...config.people.flatMap((one) => [`subject ${one}`, `email ${one.toLowerCase()}`]),
      ]
      for (const trait of traits) remember(this.#byTrait, trait, () => []).push(consumer)
    }
  }

  /** All the servers of a config share one. */
  static of(consumers: Record<string, ConsumerConfig> = {}): Directory {
    return remember(directories, consumers, () => new Directory(consumers))
  }

  /** The consumers whose `groups` or `people` name this person. */
  consumersOf({ subject, email, groups }: Person): Consumer[] {
    const traits = [`subject ${subject}`, ...groups.map((group) => `group ${group}`)]
    if (email) traits.push(`email ${email}`)
    return traits.flatMap((trait) => this.#byTrait.get(trait) ?? [])
  }
}
