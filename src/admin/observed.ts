import { Refusal } from '../core/refusal.ts'
import type { Live } from '../runtime/live.ts'
import type { GatewayTelemetry } from '../telemetry/telemetry.ts'
import type { HttpTransport } from '../transport/http.ts'
import type { Endpoint } from '../transport/site.ts'

/** What the admin listener sees of the gateway. */
export interface Observed {
  live: Live
  telemetry: GatewayTelemetry
  http: HttpTransport
  url: string | undefined
}

export function endpointOf({ live }: Observed, name: string): Endpoint {
  const endpoint = [...live.state.site.endpoints.values()].find(({ server }) => server.name === name)
  if (!endpoint) throw new Refusal('not_found', 'There is no such server.')
  return endpoint
}
