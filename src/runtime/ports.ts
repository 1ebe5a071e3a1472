import type { Server } from 'node:http'
import type { Admin } from '../admin/admin.ts'
import type { GatewayParts } from '../admin/gateway-parts.ts'
import { plural } from '../base/text.ts'
import { checkExposure } from '../config/checks.ts'
import type { Config } from '../config/config.ts'
import type { GatewayLog } from '../telemetry/log.ts'
import { createLimitedServer } from '../transport/connections.ts'
import { linger, listenOn, stopAccepting, stopListening } from '../transport/listen.ts'

/** The main port and the admin's. They are opened once, and no reload moves them. */
export class Ports {
  /** Set once the main port is open. */
  url: string | undefined
  /** Set once it serves, if the config asks for it. */
  admin: Admin | undefined
  /** Whether closing assumes that clients are still sending, though none is seen to. */
  expectsTraffic = false
  readonly #gateway: GatewayParts
  readonly #log: GatewayLog
  #main: { server: Server; host: string } | undefined

  constructor(gateway: GatewayParts, log: GatewayLog) {
    this.#gateway = gateway
    this.#log = log
  }

  /** Opens both, and returns the main one's URL. */
  async open(): Promise<string> {
    const { reloader, http } = this.#gateway
    const { config, endpoints } = reloader.snapshot
    checkExposure(config)
    const server = createLimitedServer(() => reloader.snapshot, http.handle)
    this.#main = { server, host: config.listen.host }
    await this.#startAdmin()
    this.url = await listenOn(server, config.listen, '--port or listen.port')
    for (const { path, server, gate } of endpoints.values()) {
      const url = (config.listen.public_url ?? this.url) + path
      this.#log.info(`Serving ${plural(server.catalog.tools.size, 'tool')} at ${url}`, { server: server.name, url })
      if (config.listen.public_url && !gate.hasAccessControl && !gate.isPublic) {
        const remedy = 'Add "consumers" or "oauth", or set "public: true".'
        this.#log.warn(
          `The server "${server.name}" has no access control, so it refuses requests to public_url. ${remedy}`,
        )
      }
    }
    this.#announceAdmin()
    return this.url
  }

  async openAdminAlone(): Promise<void> {
    await this.#startAdmin()
    this.#announceAdmin()
  }

  async #startAdmin(): Promise<void> {
    const { admin } = this.#gateway.reloader.snapshot.config
    if (!admin) return
    const { startAdmin } = await import('../admin/admin.ts')
    this.admin = await startAdmin(this.#gateway, admin)
  }

  #announceAdmin(): void {
    const { metricsUrl, consoleUrl } = this.admin ?? {}
    if (metricsUrl) this.#log.info(`Metrics are at ${metricsUrl}`)
    if (consoleUrl) this.#log.announce(`The console is at ${consoleUrl}`)
  }

  /** Throws if an edited config is not safe at the address that is really open. */
  assertSafe(config: Config): void {
    if (this.#main) checkExposure({ ...config, listen: { ...config.listen, host: this.#main.host } })
  }

  /** Waits for its connections as long as the slowest call may take. */
  async closeMain(): Promise<void> {
    if (!this.#main) return
    const timeouts = Object.values(this.#gateway.reloader.snapshot.config.apis).map(({ timeout }) => timeout)
    const { server } = this.#main
    let isBusy = this.expectsTraffic
    server.once('request', () => {
      isBusy = true
    })
    // A client that is told to close connects again at once, so no reply goes out until the port is closed.
    this.#gateway.http.mcp.pause = stopAccepting(server)
    await this.#gateway.http.mcp.pause
    if (isBusy) await linger(server)
    await stopListening(server, Math.max(...timeouts))
  }
}
