import type { Readable, Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { Counters } from '../access/counters.ts'
import { lazy } from '../base/lazy.ts'
import type { Config } from '../config/config.ts'
import type { ConfigSource } from '../config/source.ts'
import { Pools } from '../http-client/pools.ts'
import { Listeners } from '../mcp/listeners.ts'
import { Questions } from '../mcp/questions.ts'
import { GatewayLog } from '../telemetry/log.ts'
import { GatewayTelemetry } from '../telemetry/telemetry.ts'
import { HttpTransport } from '../transport/http.ts'
import { Ports } from './ports.ts'
import { type LoadedSnapshot, Reloader } from './reloader.ts'

/** Long enough for a client that launched the gateway to have its list first. */
const WARM_UP_DELAY_MS = 500
const DRAIN_POLL_MS = 20

/** The running gateway: its state, its transports and their lifetimes. */
export class Gateway {
  readonly log: GatewayLog
  readonly telemetry: GatewayTelemetry
  readonly reloader: Reloader
  readonly http: HttpTransport
  readonly ports: Ports
  readonly #listeners = new Listeners()
  readonly #questions = new Questions(() => this.reloader.snapshot.config)
  readonly #pools = new Pools()
  readonly #counters: Counters
  #warming: NodeJS.Timeout | undefined

  private constructor(source: ConfigSource, log: GatewayLog) {
    this.log = log
    this.telemetry = new GatewayTelemetry(log)
    this.#counters = new Counters(log)
    const services = { log, telemetry: this.telemetry, counters: this.#counters, pools: this.#pools }
    this.reloader = new Reloader(source, services, {
      check: (config) => this.#check(config),
      onSwap: (snapshot, previous) => this.#onSwap(snapshot, previous),
    })
    this.http = new HttpTransport(() => this.reloader.snapshot, this.#listeners, this.#questions)
    this.ports = new Ports(this, log)
  }

  get url(): string | undefined {
    return this.ports.url
  }

  static async open(source: ConfigSource, output: NodeJS.WriteStream = process.stdout): Promise<Gateway> {
    const gateway = new Gateway(source, new GatewayLog(output))
    await gateway.#orClose(gateway.reloader.start().then(() => gateway.telemetry.start()))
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
    this.ports.holdToAddress(config)
  }

  async #onSwap(snapshot: LoadedSnapshot, previous: LoadedSnapshot | undefined): Promise<void> {
    for (const [name, { api }] of snapshot.apis) {
      if (previous?.apis.get(name)?.api !== api) {
        for (const warning of api.source.warnings()) this.log.warn(`${name}: ${warning}`)
      }
    }
    clearTimeout(this.#warming)
    this.#warming = setTimeout(() => {
      for (const catalog of snapshot.servers.values())
        catalog.warmUp().catch((error) => this.telemetry.reportBug(error))
    }, WARM_UP_DELAY_MS).unref()
    await this.#listeners.announce()
  }

  /** Gives its URL. If it cannot listen, it closes. */
  listen(): Promise<string> {
    return this.#orClose(this.ports.open())
  }

  /** Serves the server at this path until the input ends. */
  async serveStdio(path: string, input: Readable, output: Writable): Promise<void> {
    const { StdioTransport } = await import('../transport/stdio.ts')
    await this.ports.openAdminAlone()
    await new StdioTransport(
      () => this.reloader.snapshot,
      path,
      this.#listeners,
      this.#questions,
      input,
      output,
    ).serve()
  }

  /** Turns not ready, lets the calls in flight finish, then lets go of everything. */
  readonly close = lazy(async (): Promise<void> => {
    this.http.mcp.isDraining = true
    this.reloader.close()
    this.#listeners.endAll()
    this.#questions.withdrawAll()
    // The port stays open meanwhile, so that a load balancer can see /readyz and loses no call that it still sends.
    for (const call of [...this.http.mcp.inFlight.all]) {
      while (this.http.mcp.inFlight.all.includes(call)) await sleep(DRAIN_POLL_MS)
    }
    await this.ports.closeMain()
    await Promise.all([this.ports.admin?.close(), this.telemetry.close()])
    await this.#pools.close()
    await this.reloader.idle()
    await this.reloader.closeSources()
    this.reloader.close()
    clearTimeout(this.#warming)
    this.#counters.close()
    this.#questions.close()
    this.log.close()
  })
}
