import { readdirSync, readFileSync } from 'node:fs'
import { expect } from 'vitest'
import { exchange } from '../protocol/peers.ts'
import { clientOf } from '../support/client.ts'
import { bearer } from '../support/gateway.ts'
import { initialize, MODERN, mirroring, modern, request, reserved } from '../support/messages.ts'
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

/** A call by a client with a handshake, up to the question on its stream. */
export async function askOnStream(url: string, key: string, params: object) {
  const hello = initialize('2025-06-18')
  const greeting = await clientOf(url, bearer(key)).post({
    ...hello,
    params: { ...hello.params, capabilities: { elicitation: {} } },
  })
  const session = {
    'mcp-session-id': `${greeting.headers.get('mcp-session-id')}`,
    'mcp-protocol-version': '2025-06-18',
  }
  const headers = { ...session, ...bearer(key), accept: 'application/json, text/event-stream' }
  const stream = await exchange(url, 'POST', headers, request(1, 'tools/call', params))
  await expect.poll(() => stream.events()[0]?.method).toBe('elicitation/create')
  return {
    async answer(to: string, as: string, result: object) {
      const { status } = await clientOf(to, { ...session, ...bearer(as) }).post({
        jsonrpc: '2.0',
        id: stream.events()[0].id,
        result,
      })
      expect(status).toBe(202)
    },
    last: () => stream.ended.then(() => stream.events().at(-1)),
  }
}

export function auditIn(folder: string) {
  const lines = readdirSync(folder).flatMap((name) => readFileSync(`${folder}/${name}`, 'utf8').split('\n'))
  return lines.filter((line) => line.endsWith('}')).map((line) => JSON.parse(line))
}
