import * as z from 'zod'
import { Refusal } from '../../core/refusal.ts'
import { type GatewayParts, parseBody } from '../gateway-parts.ts'
import type { Transcript } from '../views.ts'
import { headersSchema, OperatorClient } from './operator.ts'

const requestSchema = z.strictObject({
  server: z.string(),
  method: z.enum(['resources/list', 'resources/templates/list', 'resources/read', 'prompts/list', 'prompts/get']),
  params: z.record(z.string(), z.unknown()).default({}),
  headers: headersSchema,
})

/** Lists or reads a server's resources and prompts, as a client would. */
export async function askForResources(
  gateway: GatewayParts,
  given: unknown,
): Promise<NonNullable<Transcript['answer']>> {
  const { server, method, params, headers } = parseBody(requestSchema, given)
  const answer = await new OperatorClient(gateway, server, headers).request(method, params)
  if (!answer) throw new Refusal('unavailable', 'The request was cancelled.')
  return answer
}
