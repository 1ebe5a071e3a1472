import { remember } from '../base/lazy.ts'
import { forEachPaced } from '../base/pace.ts'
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
  size = 0
  readonly byKeyDigest = new Map<string, Consumer>()
  readonly byClient = new Map<string | undefined, Consumer>()
  readonly #byTrait = new Map<string, Consumer[]>()

  /** All the servers of a config share one. */
  static of(consumers: Record<string, ConsumerConfig> = {}): Directory {
    return remember(directories, consumers, () => {
      const directory = new Directory()
      for (const name of Object.keys(consumers)) directory.#add(name, consumers)
      return directory
    })
  }

  /** Builds what `of` returns without holding up calls. */
  static async prepare(consumers: Record<string, ConsumerConfig> = {}): Promise<void> {
    const directory = new Directory()
    await forEachPaced(Object.keys(consumers), (name) => directory.#add(name, consumers))
    directories.set(consumers, directory)
  }

  #add(name: string, consumers: Record<string, ConsumerConfig>): void {
    const consumer = { ...(consumers[name] as ConsumerConfig), name, index: this.size++ }
    for (const digest of consumer.keys) this.byKeyDigest.set(digest, consumer)
    for (const client of consumer.client_ids) this.byClient.set(client, consumer)
    const traits = [
      ...consumer.groups.map((group) => `group ${group}`),
      ...consumer.people.flatMap((one) => [`subject ${one}`, `email ${one.toLowerCase()}`]),
    ]
    for (const trait of traits) remember(this.#byTrait, trait, () => []).push(consumer)
  }

  /** The consumers whose `groups` or `people` name this person. */
  consumersOf({ subject, email, groups }: Person): Consumer[] {
    const traits = [`subject ${subject}`, ...groups.map((group) => `group ${group}`)]
    if (email) traits.push(`email ${email}`)
    return traits.flatMap((trait) => this.#byTrait.get(trait) ?? [])
  }
}
