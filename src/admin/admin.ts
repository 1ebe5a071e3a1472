import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { Config } from '../config/config.ts'
import { Refusal } from '../core/refusal.ts'
import { toWire } from '../json/wire.ts'
import { sendFailure } from '../transport/http-reply.ts'
import { listenOn, stopListening } from '../transport/listen.ts'
import { WebConsole } from './console.ts'
import type { GatewayParts } from './gateway-parts.ts'
import { checkBrowser, checkScraper } from './guard.ts'
import { Metrics } from './metrics.ts'

export interface Admin {
  metricsUrl: string
  /** It holds the token. */
  consoleUrl: string | undefined
  close(): Promise<void>
}

const CLOSING_TIMEOUT_MS = 1000

const HEADERS = Object.entries({
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
})

/** Starts the second listener, for metrics and the console. */
export async function startAdmin(gateway: GatewayParts, options: NonNullable<Config['admin']>): Promise<Admin> {
  const { telemetry } = gateway
  const metrics = new Metrics(gateway.reloader)
  const page = options.console ? await WebConsole.open(gateway) : undefined
  telemetry.observers.push((call) => {
    metrics.record(call)
    page?.traffic.record(call)
  })

  telemetry.onMalformed = page && ((request) => page.traffic.record(request))

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(request.url ?? '', 'http://admin')
    if (url?.pathname === '/metrics') {
      checkScraper(request, options.host, options.metrics_token)
      const text = await metrics.registry.metrics()
      response.writeHead(200, { 'content-type': metrics.registry.contentType }).end(text)
    } else if (url && page) {
      checkBrowser(request, options.host)
      await page.serve(url, request, response)
    } else throw new Refusal('not_found', 'Nothing is served here. Metrics are at /metrics.')
  }

  const server = createServer((request, response) => {
    for (const [name, value] of HEADERS) response.setHeader(name, value)
    serve(request, response).catch((error) =>
      sendFailure(response, error, telemetry, ({ kind, message }) => {
        if (kind === 'unauthenticated') response.setHeader('www-authenticate', 'Bearer')
        return toWire({ error: message })
      }),
    )
  })
  const origin = await listenOn(server, options, 'admin.port')
  if (page) gateway.services.oversight.consoleUrl = `${origin}/`
  return {
    metricsUrl: `${origin}/metrics`,
    // A browser sends a fragment to no server, in a request or in Referer.
    consoleUrl: page && `${origin}/#token=${page.token}`,
    close: () => stopListening(server, CLOSING_TIMEOUT_MS),
  }
}
