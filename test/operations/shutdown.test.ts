import type { ServerResponse } from 'node:http'
import { expect, test } from 'vitest'
import { json, write } from '../support/backend.ts'
import { envelopeOf } from '../support/client.ts'
import { get, runConsole } from './setup.ts'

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
