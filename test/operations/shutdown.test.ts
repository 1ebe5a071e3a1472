import { once } from 'node:events'
import { Agent, request, type ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { json, write } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { get, runConsole, runZoo } from './setup.ts'

/** A gateway that got SIGTERM while an agent's call and the playground's wait for the backend. */
async function stopMidCall() {
  const held: ServerResponse[] = []
  const { mcp, play, running, admin } = await runConsole({ reply: (response) => held.push(response) })
  const calls = Promise.all([mcp.call('add'), play('call', 'list')])
  await expect.poll(() => held.length).toBe(2)
  expect((await get(`${running.origin}/readyz`)).status).toBe(200)
  running.child.kill('SIGTERM')
  await expect.poll(async () => (await get(`${running.origin}/readyz`)).status).toBe(503)
  return { held, calls, running, admin }
}

test('SIGTERM turns /readyz off, lets the calls finish, logs them, and exits', async () => {
  const { held, calls, running, admin } = await stopMidCall()
  expect((await get(`${running.origin}/healthz`)).status).toBe(200)
  expect((await get(`${admin}/metrics`)).body).toContain('ferrule_calls_in_flight{api="zoo"} 2')
  for (const response of held) write(response, json({ late: true }))
  const [agent, playground] = await calls
  expect(envelopeOf(agent.result).data).toEqual({ late: true })
  expect(playground.answer.message).toContain('late')
  expect(await running.closed).toBe(0)
  expect(running.stdout.match(/"msg":"call"/g)).toHaveLength(2)
})

test('a second signal stops it at once', async () => {
  const { calls, running } = await stopMidCall()
  running.child.kill('SIGTERM')
  await expect(calls).rejects.toThrow()
  expect(await running.closed).toBeNull()
})

test('SIGTERM under load resets no connection, and each write that the backend got is answered', async () => {
  const { running, backend } = await runZoo()
  let answered = 0
  async function keepCalling() {
    const options = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      agent: new Agent({ keepAlive: true }),
    }
    for (;;) {
      const sent = request(running.url, options).end(
        '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add"}}',
      )
      await text((await once(sent, 'response'))[0])
      answered += 1
    }
  }
  const ends = Promise.all(Array.from({ length: 64 }, () => keepCalling().catch(({ code }) => code)))
  await expect.poll(() => answered).toBeGreaterThan(500)
  running.child.kill('SIGTERM')
  expect(new Set(await ends)).toEqual(new Set(['ECONNREFUSED']))
  expect([await running.closed, answered]).toEqual([0, backend.requests.length])
})
