import { readdirSync, readFileSync } from 'node:fs'
import { expect } from 'vitest'
import type { clientOf } from '../support/client.ts'
import { MODERN, mirroring, modern, reserved } from '../support/messages.ts'
import { documentOf, int, param, shape, takes, text } from '../support/openapi.ts'

export const SHOP = documentOf({
  'GET /orders': { operationId: 'orders', parameters: [param('query limit', int)] },
  'POST /orders/filter': { operationId: 'filter' },
  'DELETE /orders/{id}': { operationId: 'deleteOrder', parameters: [param('path id')] },
  'POST /refunds/{id}': {
    operationId: 'refund',
    parameters: [param('path id')],
    ...takes(shape({ amount: { type: 'number' }, note: text })),
  },
})

export const refundOf = (amount: unknown, rest = {}) => ({ id: 'r7', requestBody: { amount, ...rest } })

export const routesOf = ({ requests }: { requests: { method: string; url: string }[] }) =>
  requests.map(({ method, url }) => `${method} ${url}`)

/** A call of the stateless revision, by a client that can show a form. */
export async function callWithForm(mcp: ReturnType<typeof clientOf>, params: object) {
  const message = modern(1, 'tools/call', params, { [reserved('clientCapabilities')]: { elicitation: {} } })
  const { result, error } = await mcp.post(message, mirroring(message, { 'mcp-protocol-version': MODERN }))
  return result ?? { error }
}

export const YES = { action: 'accept', content: { approve: true } } as const

/** What a client adds to its call when it repeats it. */
export function answering({ requestState, resultType }: Record<string, string>, approval: object = YES) {
  expect(resultType).toBe('input_required')
  return { requestState, inputResponses: { approval } }
}

export function auditIn(folder: string) {
  const lines = readdirSync(folder).flatMap((name) => readFileSync(`${folder}/${name}`, 'utf8').split('\n'))
  return lines.filter((line) => line.endsWith('}')).map((line) => JSON.parse(line))
}
