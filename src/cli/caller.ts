// Who `ferrule call` calls as, and how it asks them.
import { createInterface } from 'node:readline/promises'
import { Counters } from '../access/counters.ts'
import { Subscribers } from '../access/subscribers.ts'
import { FerruleError } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import { didYouMean } from '../base/suggest.ts'
import type { Config } from '../config/config.ts'
import type { Caller } from '../core/caller.ts'
import type { Client, Question } from '../core/input.ts'
import { APPROVAL_ASKER } from '../core/rules.ts'
import { ownValue } from '../json/value.ts'
import { Replicas } from '../store/replicas.ts'

export function consumerCaller(name: string, server: string, config: Config, log: Log): Caller {
  const { consumers = {} } = config
  const fail = (message: string): FerruleError => new FerruleError('invalid_usage', message, { at: '--as' })
  const consumer = ownValue(consumers, name)
  if (!consumer) throw fail(`There is no consumer named "${name}".${didYouMean(name, Object.keys(consumers))}`)
  const caller = new Subscribers(server, config, { counters: new Counters(log), tokens: undefined }).named(
    name,
    consumer,
  )
  if (!caller) throw fail(`"${name}" has no subscription to the server "${server}".`)
  return caller
}

/** Someone at a terminal can approve their own call. A program on a pipe cannot. */
export function terminalClient(): Client | undefined {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined
  const replicas = new Replicas(() => undefined)
  return {
    capabilities: { elicitation: {} },
    isStateless: false,
    meta: undefined,
    logLevel: undefined,
    replicas,
    log() {},
  }
}

/** Returns the client with its answer, or nothing for a question that is not about approval. */
export async function askOnTerminal(client: Client, { asker, requests, state }: Question): Promise<Client | undefined> {
  const message = requests[APPROVAL_ASKER]?.params?.message
  if (asker !== APPROVAL_ASKER || message === undefined) return undefined
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  console.error(`${message}\n`)
  const typed = await terminal.question('Send it? [y/N] ').catch(() => '')
  terminal.close()
  const response = { action: 'accept', content: { approve: /^y(es)?$/i.test(typed.trim()) } }
  return { ...client, answers: { asker, state, responses: { [APPROVAL_ASKER]: response }, errors: {}, isFirst: true } }
}
