import { Counters } from '../access/counters.ts'
import type { Config } from '../config/config.ts'
import { Pools } from '../http-client/pools.ts'
import { Listeners } from '../mcp/listeners.ts'
import { Questions } from '../mcp/questions.ts'
import { createStore } from '../store/open.ts'
import type { Store } from '../store/store.ts'
import type { GatewayLog } from '../telemetry/log.ts'
import { GatewayTelemetry } from '../telemetry/telemetry.ts'
import { Oversight } from './oversight.ts'

/** What lives as long as the gateway does. Everything else belongs to a snapshot, and a reload replaces it. */
export class Services {
  readonly log: GatewayLog
  readonly telemetry: GatewayTelemetry
  readonly counters: Counters
  readonly store: Store
  readonly oversight: Oversight
  readonly pools = new Pools()
  readonly listeners = new Listeners()
  readonly questions = new Questions(() => this.#config)
  #config: Config

  constructor(config: Config, log: GatewayLog) {
    this.#config = config
    this.log = log
    this.telemetry = new GatewayTelemetry(log)
    this.counters = new Counters(log)
    this.store = createStore(config)
    this.oversight = new Oversight(this)
  }

  /** Called before each snapshot is served, the first included. */
  async configure(config: Config): Promise<void> {
    this.#config = config
    await this.counters.share(config.redis)
  }

  /** No call may be in flight. */
  async close(): Promise<void> {
    await this.oversight.close()
    await Promise.all([this.pools.close(), this.store.close()])
    this.counters.close()
    this.questions.close()
    this.log.close()
  }
}
