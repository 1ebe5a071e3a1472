import * as z from 'zod'
import { Refusal } from '../core/refusal.ts'
import type { Reloader } from '../runtime/reloader.ts'
import type { Services } from '../runtime/services.ts'
import type { GatewayTelemetry } from '../telemetry/telemetry.ts'
import type { HttpTransport } from '../transport/http.ts'
import type { Endpoint } from '../transport/snapshot.ts'

/** What the admin listener sees of the gateway. */
export interface GatewayParts {
  reloader: Reloader
  services: Services
  telemetry: GatewayTelemetry
  http: HttpTransport
  url: string | undefined
}

export function endpointOf({ reloader }: GatewayParts, name: string): Endpoint {
  const endpoint = [...reloader.snapshot.endpoints.values()].find(({ server }) => server.name === name)
  if (!endpoint) throw new Refusal('not_found', 'There is no such server.')
  return endpoint
}

/** The same with the operator's own tools, where a source is listed for each caller. */
export async function operatorEndpointOf(gateway: GatewayParts, name: string): Promise<Endpoint> {
  const endpoint = endpointOf(gateway, name)
  const catalog = await endpoint.server.catalog.of({ caller: endpoint.gate.operator, headers: {} })
  return { ...endpoint, server: { ...endpoint.server, catalog } }
}

export function parseBody<T>(schema: z.ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given)
  if (error) throw new Refusal('invalid_request', z.prettifyError(error))
  return data
}
