import type { Server } from 'node:http'
import type { Admin } from '../admin/admin.ts'
import type { Observed } from '../admin/observed.ts'
import { plural } from '../base/text.ts'
import { checkExposure } from '../config/checks.ts'
import type { Config } from '../config/config.ts'
import type { GatewayLog } from '../telemetry/log.ts'
import { createLimitedServer } from '../transport/connections.ts'
import { listenOn, stopListening } from '../transport/listen.ts'

function fixedPartOf({ listen, admin }: Config): string {
  return JSON.stringify([listen.host, listen.port, admin])
}

/** The main port and the admin's. They are opened once, and no reload moves them. */
export class Ports {
  /** Set once the main port is open. */
  url: string | undefined
  /** Set once it serves, if the config asks for it. */
  admin: Admin | undefined
  readonly #gateway: Observed
  readonly #log: GatewayLog
  #main: { server: Server; config: Config } | undefined

  constructor(gateway: Observed, log: GatewayLog) {
    this.#gateway = gateway
    this.#log = log
  }

  /** Opens both, and gives the main one's URL. */
  async open(): Promise<string> {
    const { live, http } = this.#gateway
    const { config, site } = live.state
    checkExposure(config)
    const server = createLimitedServer(() => live.state.site, http.handle)
    this.#main = { server, config }
    await this.#startAdmin()
    this.url = await listenOn(server, config.listen, '--port or listen.port')
    for (const { path, server } of site.endpoints.values()) {
      const url = (config.listen.public_url ?? this.url) + path
      this.#log.info(`Serving ${plural(server.catalog.tools.size, 'tool')} at ${url}`, { server: server.name, url })
    }
    this.#announceAdmin()
    return this.url
  }

  async openAdminAlone(): Promise<void> {
    await this.#startAdmin()
    this.#announceAdmin()
  }

  async #startAdmin(): Promise<void> {
    const { admin } = this.#gateway.live.state.config
    if (!admin) return
    const { startAdmin } = await import('../admin/admin.ts')
    this.admin = await startAdmin(this.#gateway, admin)
  }

  #announceAdmin(): void {
    const { metricsUrl, consoleUrl } = this.admin ?? {}
    if (metricsUrl) this.#log.info(`Metrics are at ${metricsUrl}`)
    if (consoleUrl) this.#log.announce(`The console is at ${consoleUrl}`)
  }

  /** Gives an edited config the address that is really open, and throws if it is not safe there. */
  holdToAddress(config: Config): void {
    if (!this.#main) return
    const bound = this.#main.config
    if (fixedPartOf(config) !== fixedPartOf(bound)) {
      this.#log.warn('A change of listen.host, listen.port or admin takes a restart.')
    }
    config.listen.host = bound.listen.host
    checkExposure(config)
  }

  /** Waits for its connections as long as the slowest call may take. */
  async closeMain(): Promise<void> {
    if (!this.#main) return
    const timeouts = Object.values(this.#gateway.live.state.config.apis).map(({ timeout }) => timeout)
    await stopListening(this.#main.server, Math.max(...timeouts))
  }
}
