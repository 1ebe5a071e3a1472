import { createServer, request as forward } from 'node:http'
import { expect, test } from 'vitest'
import { ANSWERED, ANSWERING, NAME, SAMPLE, startAsking } from '../federation/asking-server.ts'
import { listen } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { holderOf } from '../support/gateway.ts'
import { connect } from '../support/official-clients.ts'
import { start } from '../support/process.ts'
import { startRedis } from './redis-server.ts'

test.each([
  ['client 2.x, legacy', 'legacy'],
  ['client 2.x, legacy', 'modern'],
  ['client 2.x, 2026-07-28', 'legacy'],
  ['client 2.x, 2026-07-28', 'modern'],
] as const)(
  "the answers of a %s to a %s server's questions complete the call through the other replica",
  async (kind, era) => {
    const [redis, upstream] = await Promise.all([startRedis(), startAsking(era)])
    const config = scratch().write('ferrule.yaml', {
      redis: redis.url,
      apis: { up: { mcp: upstream.url } },
      consumers: { ana: holderOf('ana', { up: {} }) },
    })
    const [first, second] = await Promise.all([
      start(['serve', '--config', config]),
      start(['serve', '--config', config]),
    ])
    let { url: target } = first
    const balancer = await listen(
      createServer((request, response) => {
        const { method, headers } = request
        const sent = forward(target, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
        )
        request.pipe(sent.on('error', () => response.destroy()))
      }),
    )
    const client = await connect(kind, { url: balancer.url, headers: { 'x-api-key': 'ana' } }, ANSWERING)
    client.setRequestHandler('elicitation/create', () => {
      target = second.url
      return NAME
    })
    client.setRequestHandler('sampling/createMessage', () => SAMPLE)
    expect([textOf(await client.callTool({ name: 'ask' })), upstream.seen.finished]).toEqual([ANSWERED, 1])
  },
)
