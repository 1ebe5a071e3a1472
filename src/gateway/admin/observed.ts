import { Refusal } from '../../base/refusal.ts'
import type { HttpTransport } from '../../transport/http.ts'
import type { Endpoint } from '../../transport/site.ts'
import type { Live } from '../live.ts'
import type { GatewayTelemetry } from '../telemetry.ts'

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
