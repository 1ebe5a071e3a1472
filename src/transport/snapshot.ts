import type { Gate } from '../access/gate.ts'
import type { Server } from '../core/catalog.ts'
import type { Telemetry } from '../core/telemetry.ts'
import type { SignIn } from '../sign-in/sign-in.ts'

/** One server as clients reach it. */
export interface Endpoint {
  path: string
  server: Server
  gate: Gate
  /** Every scope that one of its tools needs. */
  scopes: readonly string[]
}

/** All that is served at one moment. A reload makes another, and a message is answered by the one it began with. */
export interface Snapshot {
  /** By path. */
  endpoints: ReadonlyMap<string, Endpoint>
  listen: { host: string; public_url?: string; allowed_origins: readonly string[] }
  limits: {
    max_request_size: number
    max_total_request_size: number
    max_unread_size: number
    max_json_depth: number
    max_streams: number
    max_connections: number
    request_timeout: number
  }
  telemetry: Telemetry
  signIn?: SignIn
  /** The messages that it is answering. Its sources stay open until there are none. */
  users: UseCount
}

/** Counts the uses of something that must not be closed meanwhile. */
export class UseCount {
  #count = 0
  #waiting: (() => void)[] = []

  enter(): void {
    this.#count += 1
  }

  leave(): void {
    this.#count -= 1
    if (this.#count === 0 && this.#waiting.length > 0) for (const resolve of this.#waiting.splice(0)) resolve()
  }

  async idle(): Promise<void> {
    if (this.#count > 0) await new Promise<void>((resolve) => this.#waiting.push(resolve))
  }
}
