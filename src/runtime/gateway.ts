import type { Readable, Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { lazy } from '../base/lazy.ts'
import type { ConfigSource } from '../config/source.ts'
import { GatewayLog } from '../telemetry/log.ts'
import type { GatewayTelemetry } from '../telemetry/telemetry.ts'
import { HttpTransport } from '../transport/http.ts'
import { Edits } from './edits.ts'
import { Ports } from './ports.ts'
import { Reloader } from './reloader.ts'
import { Services } from './services.ts'

const DRAIN_POLL_MS = 20

/** The running gateway: its state, its transports and their lifetimes. */
export class Gateway {
  readonly log: GatewayLog
  readonly telemetry: GatewayTelemetry
  readonly services: Services
  readonly reloader: Reloader
  readonly http: HttpTransport
  readonly ports: Ports

  private constructor(edits: Edits, log: GatewayLog) {
    this.log = log
    this.log.level = edits.accepted.log_level
    this.services = new Services(edits.accepted, log)
    this.telemetry = this.services.telemetry
    this.reloader = new Reloader(edits, this.services)
    this.http = new HttpTransport(() => this.reloader.snapshot, this.services.listeners, this.services.questions)
    this.ports = new Ports(this, log)
    edits.check = (config) => this.ports.assertSafe(config)
  }

  get url(): string | undefined {
    return this.ports.url
  }

  static async open(source: ConfigSource, output: NodeJS.WriteStream = process.stdout): Promise<Gateway> {
    const edits = new Edits(source)
    try {
      await edits.start()
      const gateway = new Gateway(edits, new GatewayLog(output))
      await gateway.#orClose(gateway.reloader.start().then(() => gateway.telemetry.start()))
      return gateway
    } catch (error) {
      edits.close()
      throw error
    }
  }

  async #orClose<T>(step: Promise<T>): Promise<T> {
    try {
      return await step
    } catch (error) {
      await this.close()
      throw error
    }
  }

  /** Returns its URL. If it cannot listen, it closes. */
  listen(): Promise<string> {
    return this.#orClose(this.ports.open())
  }

  /** Serves the server at this path until the input ends. */
  async serveStdio(path: string, input: Readable, output: Writable): Promise<void> {
    const { StdioTransport } = await import('../transport/stdio.ts')
    const { listeners, questions } = this.services
    await this.ports.openAdminAlone()
    await new StdioTransport(() => this.reloader.snapshot, path, listeners, questions, input, output).serve()
  }

  /** Turns not ready, lets the calls in flight finish, then closes everything. */
  readonly close = lazy(async (): Promise<void> => {
    this.http.mcp.isDraining = true
    this.reloader.stop()
    this.services.listeners.endAll()
    this.services.questions.withdrawAll()
    // The port stays open meanwhile, so that a load balancer can see /readyz and loses no call that it still sends.
    for (const call of [...this.http.mcp.inFlight.all]) {
      while (this.http.mcp.inFlight.all.includes(call)) await sleep(DRAIN_POLL_MS)
    }
    await this.ports.closeMain()
    await Promise.all([this.ports.admin?.close(), this.telemetry.close()])
    await this.reloader.close()
    await this.services.close()
  })
}
