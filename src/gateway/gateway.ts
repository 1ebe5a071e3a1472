import type { Server } from 'node:http'
import type { Readable, Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { Counters } from '../access/counters.ts'
import { lazy } from '../base/lazy.ts'
import { plural } from '../base/text.ts'
import type { Config } from '../config/config.ts'
import { checkExposure } from '../config/rules.ts'
import type { ConfigSource } from '../config/source.ts'
import { Listeners } from '../mcp/listeners.ts'
import { createLimitedServer } from '../transport/connections.ts'
import { HttpTransport } from '../transport/http.ts'
import type { Admin } from './admin/admin.ts'
import { listenOn, stopListening } from './listen.ts'
import { Live, type State } from './live.ts'
import { GatewayLog } from './log.ts'
import { Pools } from './pools.ts'
import { GatewayTelemetry } from './telemetry.ts'
import { loadWarnings } from './warnings.ts'

/** Long enough for a client that launched the gateway to have its list first. */
const WARM_UP_DELAY_MS = 500
const DRAIN_POLL_MS = 20

/** The running gateway: its state, its transports and their lifetimes. */
export class Gateway {
  readonly log: GatewayLog
  readonly telemetry: GatewayTelemetry
  readonly live: Live
  readonly http: HttpTransport
  /** Set once it listens. */
  url: string | undefined
  /** Set once it serves, if the config asks for it. */
  admin: Admin | undefined
  readonly #listeners = new Listeners()
  readonly #pools = new Pools()
  readonly #counters: Counters
  #listening: { server: Server; config: Config } | undefined
  #warming: NodeJS.Timeout | undefined

  private constructor(source: ConfigSource, log: GatewayLog) {
    this.log = log
    this.telemetry = new GatewayTelemetry(log)
    this.#counters = new Counters(log)
    const services = { log, telemetry: this.telemetry, counters: this.#counters, pools: this.#pools }
    this.live = new Live(source, services, {
      check: (config) => this.#check(config),
      onSwap: (state, previous) => this.#onSwap(state, previous),
    })
    this.http = new HttpTransport(() => this.live.state.site, this.#listeners)
  }

  static async open(source: ConfigSource, output: NodeJS.WriteStream = process.stdout): Promise<Gateway> {
    const gateway = new Gateway(source, new GatewayLog(output))
    await gateway.#orClose(gateway.live.start().then(() => gateway.telemetry.start()))
    return gateway
  }

  async #orClose<T>(step: Promise<T>): Promise<T> {
    try {
      return await step
    } catch (error) {
      await this.close()
      throw error
    }
  }

  #check(config: Config): void {
    this.log.level = config.log_level
    if (!this.#listening) return
    const bound = this.#listening.config
    const fixedPart = ({ listen, admin }: Config): string => JSON.stringify([listen.host, listen.port, admin])
    if (fixedPart(config) !== fixedPart(bound)) {
      this.log.warn('A change of listen.host, listen.port or admin takes a restart.')
    }
    config.listen.host = bound.listen.host
    checkExposure(config)
  }

  async #onSwap(state: State, previous: State | undefined): Promise<void> {
    for (const [name, { api }] of state.apis) {
      if (previous?.apis.get(name)?.api !== api) {
        for (const warning of loadWarnings(api)) this.log.warn(`${name}: ${warning}`)
      }
    }
    clearTimeout(this.#warming)
    this.#warming = setTimeout(() => {
      for (const catalog of state.servers.values()) catalog.warmUp().catch((error) => this.telemetry.reportBug(error))
    }, WARM_UP_DELAY_MS).unref()
    await this.#listeners.announce()
  }

  /** Gives its URL. If it cannot listen, it closes. */
  listen(): Promise<string> {
    return this.#orClose(this.#listen())
  }

  async #listen(): Promise<string> {
    const { config, site } = this.live.state
    checkExposure(config)
    const server = createLimitedServer(() => this.live.state.site, this.http.handle)
    this.#listening = { server, config }
    await this.#startAdmin()
    this.url = await listenOn(server, config.listen, '--port or listen.port')
    for (const { path, server } of site.endpoints.values()) {
      const url = (config.listen.public_url ?? this.url) + path
      this.log.info(`Serving ${plural(server.catalog.tools.size, 'tool')} at ${url}`, { server: server.name, url })
    }
    this.#announceAdmin()
    return this.url
  }

  async #startAdmin(): Promise<void> {
    const { admin } = this.live.state.config
    if (admin) this.admin = await (await import('./admin/admin.ts')).startAdmin(this, admin)
  }

  #announceAdmin(): void {
    const { metricsUrl, consoleUrl } = this.admin ?? {}
    if (metricsUrl) this.log.info(`Metrics are at ${metricsUrl}`)
    if (consoleUrl) this.log.announce(`The console is at ${consoleUrl}`)
  }

  /** Serves the server at this path until the input ends. */
  async serveStdio(path: string, input: Readable, output: Writable): Promise<void> {
    const { StdioTransport } = await import('../transport/stdio.ts')
    await this.#startAdmin()
    this.#announceAdmin()
    await new StdioTransport(() => this.live.state.site, path, this.#listeners, input, output).serve()
  }

  /** Turns not ready, lets the calls in flight finish, then lets go of everything. */
  readonly close = lazy(async (): Promise<void> => {
    this.http.isDraining = true
    this.live.close()
    this.#listeners.endAll()
    // The port stays open meanwhile, so that a load balancer can see /readyz and loses no call that it still sends.
    for (const call of [...this.http.inFlight.all]) {
      while (this.http.inFlight.all.includes(call)) await sleep(DRAIN_POLL_MS)
    }
    if (this.#listening) {
      const timeouts = Object.values(this.live.state.config.apis).map(({ timeout }) => timeout)
      await stopListening(this.#listening.server, Math.max(...timeouts))
    }
    await Promise.all([this.admin?.close(), this.telemetry.close()])
    await this.#pools.close()
    await this.live.idle()
    this.live.close()
    clearTimeout(this.#warming)
    this.#counters.close()
    this.log.close()
  })
}
