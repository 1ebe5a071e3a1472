import { randomBytes, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { Redis } from 'ioredis'

const CONNECT_TIMEOUT_MS = 2000

interface Connections {
  url: string
  commands: Promise<Redis>
  subscriber?: Promise<Redis>
}

async function connect(url: string): Promise<Redis> {
  const { createRedis } = await import('./redis.ts')
  // Its users see each failure as a command that rejects.
  const client = createRedis(url).on('error', () => {})
  await client.connect().catch(() => {})
  return client
}

async function ready(connecting: Promise<Redis>): Promise<Redis> {
  const client = await connecting
  if (client.status !== 'ready') await once(client, 'ready', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) })
  return client
}

function channelOf(replica: string): string {
  return `ferrule:replica:${replica}`
}

/** Messages between the gateway's replicas, through Redis. It connects at its first use, and rejects while Redis is away. */
export class Replicas {
  readonly id = randomUUID()
  readonly #url: () => string | undefined
  readonly #handlers = new Map<string, (message: string) => void>()
  #connections: Connections | undefined
  #isClosed = false

  constructor(url: () => string | undefined) {
    this.#url = url
  }

  #connect(): Connections | undefined {
    const url = this.#isClosed ? undefined : this.#url()
    if (url !== this.#connections?.url) {
      this.#disconnect()
      this.#connections = url === undefined ? undefined : { url, commands: connect(url) }
    }
    return this.#connections
  }

  /** Settles once other replicas' messages on this topic, which is one word, reach the handler. */
  async listen(topic: string, handler: (message: string) => void): Promise<void> {
    this.#handlers.set(topic, handler)
    const connections = this.#connect()
    if (!connections) return
    connections.subscriber ??= connect(connections.url).then((client) => client.on('message', this.#receive))
    await (await ready(connections.subscriber)).subscribe(channelOf(this.id))
  }

  readonly #receive = (_: string, text: string): void => {
    const space = text.indexOf(' ')
    this.#handlers.get(text.slice(0, space))?.(text.slice(space + 1))
  }

  /** Gives whether that replica listens. Without `redis` none does. */
  async send(replica: string, topic: string, message: string): Promise<boolean> {
    const connections = this.#connect()
    if (!connections) return false
    return (await (await ready(connections.commands)).publish(channelOf(replica), `${topic} ${message}`)) > 0
  }

  /** A random secret that every replica gets. Without `redis` there is none. */
  async sharedSecret(): Promise<string | undefined> {
    const connections = this.#connect()
    if (!connections) return undefined
    const client = await ready(connections.commands)
    const known = await client.get('secret')
    if (known !== null) return known
    await client.set('secret', randomBytes(32).toString('hex'), 'NX')
    return (await client.get('secret')) ?? undefined
  }

  #disconnect(): void {
    const { commands, subscriber } = this.#connections ?? {}
    for (const connecting of [commands, subscriber]) connecting?.then((client) => client.disconnect())
    this.#connections = undefined
  }

  close(): void {
    this.#isClosed = true
    this.#disconnect()
  }
}
