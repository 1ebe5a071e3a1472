import type { IncomingMessage, ServerResponse } from 'node:http'
import { FerruleError } from './base/error.ts'
import type { GatewayConfig } from './config/config.ts'
import { fileSource, objectSource } from './config/source.ts'
import { Gateway as RunningGateway } from './runtime/gateway.ts'

export type { GatewayConfig }
export { FerruleError }

export interface Gateway {
  /** Listens where the config says, and gives the URL. */
  listen(): Promise<string>
  /** Serves a request of your own Node server. A path that is not the gateway's goes to `next`, or gets 404. */
  handler(request: IncomingMessage, response: ServerResponse, next?: () => void): void
  /** Reads the config and the documents again. If something is wrong it rejects, and the last good state serves on. */
  reload(): Promise<void>
  /** Lets the calls in flight finish, then lets go of every socket and timer. */
  close(): Promise<void>
}

/** Builds a gateway from a config, or from the path of a config file. It rejects with a `FerruleError`. */
export async function createGateway(config: GatewayConfig | string): Promise<Gateway> {
  const gateway = await RunningGateway.open(typeof config === 'string' ? fileSource(config) : objectSource(config))
  return {
    listen: () => gateway.listen(),
    handler: gateway.http.handle,
    reload: async () => {
      const { problems } = await gateway.reloader.reload()
      if (problems.length > 0) throw new FerruleError('invalid_config', problems.join('\n'))
    },
    close: gateway.close,
  }
}
