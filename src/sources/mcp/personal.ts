// A server that the gateway cannot list by itself, and that is listed for each caller with their own credentials.
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { connectedResult, connectToolName } from '../../core/connect-tool.ts'
import type { Requester } from '../../core/features.ts'
import type { ToolResult } from '../../core/result.ts'
import type { ApiTool, Source, ToolOptions } from '../../core/source.ts'
import type { CallContext, PreparedCall } from '../../core/tool.ts'
import type { JsonObject } from '../../json/value.ts'
import type { Connection } from './client/connection.ts'
import { type Listing, readListing } from './listing.ts'
import { type ListedTool, McpSource } from './source.ts'
import { McpTool } from './tool.ts'
import type { Upstream } from './upstream.ts'

interface Reading {
  source: Promise<Source>
  expiresAt: number
}

/** How long a caller's other tools wait for this list, and how long a failure to read it is remembered. */
const PATIENCE_MS = 5000
/** Callers mostly see one of a few lists, and then share a source and a catalog. */
const MOST_SHARED = 16

function emptyListing({ context }: Upstream, tools: JsonObject[] = []): Listing {
  const capabilities = { resources: { subscribe: true }, prompts: {}, completions: {}, logging: {} }
  const lists = { tools, resources: [], resourceTemplates: [], prompts: [] }
  return {
    title: context.name,
    instructions: '',
    capabilities,
    protocol: 'listed for each caller',
    lists,
    warnings: [],
  }
}

/** Calling it tries the caller's credentials, and so fails with whatever tells them how to connect. */
class ConnectTool extends McpTool {
  override prepare(args: JsonObject): PreparedCall {
    const run = async (call: CallContext): Promise<ToolResult> => {
      const source = this.api.source as NotConnected
      await source.connect(call)
      return connectedResult(this.api.name)
    }
    return { args, preview: () => undefined, run }
  }
}

class NotConnected extends McpSource {
  readonly isPlaceholder = true

  constructor(upstream: Upstream) {
    const { name } = upstream.context
    const description = `Connects your account at ${name}, or says why that fails. Its tools are listed once it is connected.`
    super(
      upstream,
      emptyListing(upstream, [{ name: connectToolName(name), description, annotations: { readOnlyHint: true } }]),
    )
  }

  override createTool(tool: ListedTool, options: ToolOptions): ApiTool {
    return new ConnectTool(this.notifier, tool, options)
  }

  override async list(): Promise<JsonObject[]> {
    return []
  }

  async connect(call: Requester): Promise<void> {
    const upstream = this.notifier
    await readListing(upstream, call)
    const connection = upstream.connections.find(upstream.keyOf(call))
    if (connection) upstream.announce(connection, 'tools')
  }
}

export class PersonalSource extends McpSource {
  readonly #notConnected: NotConnected
  readonly #readings = new WeakMap<Connection, Reading>()
  readonly #shared: { listing: Listing; source: Source }[] = []

  constructor(upstream: Upstream) {
    super(upstream, emptyListing(upstream))
    this.#notConnected = new NotConnected(upstream)
  }

  forget(connection: Connection): void {
    this.#readings.delete(connection)
  }

  async forCaller(call: Requester): Promise<Source> {
    const upstream = this.notifier
    try {
      await upstream.credentials.headersFor(call)
      const connection = upstream.connections.take(upstream.keyOf(call))
      let reading = this.#readings.get(connection)
      if (!reading || reading.expiresAt < performance.now()) {
        reading = this.#read(call)
        this.#readings.set(connection, reading)
      }
      return await reading.source
    } catch {
      return this.#notConnected
    }
  }

  #read(call: Requester): Reading {
    const upstream = this.notifier
    const listed = readListing(upstream, call).then((listing) => {
      const source = this.#sourceOf(listing)
      Object.assign(reading, {
        source: Promise.resolve(source),
        expiresAt: performance.now() + upstream.config.refresh,
      })
      return source
    })
    const source = Promise.race([listed, sleep(PATIENCE_MS, this.#notConnected, { ref: false })])
    const reading = { source, expiresAt: performance.now() + PATIENCE_MS }
    return reading
  }

  #sourceOf(listing: Listing): Source {
    const known = this.#shared.find((other) => isDeepStrictEqual(other.listing, listing))
    if (known) return known.source
    const source = new McpSource(this.notifier, listing)
    this.#shared.unshift({ listing, source })
    this.#shared.splice(MOST_SHARED)
    return source
  }
}
