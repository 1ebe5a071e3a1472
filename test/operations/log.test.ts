import { existsSync } from 'node:fs'
import { PassThrough } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { describe, expect, test } from 'vitest'
import { GatewayLog } from '../../src/telemetry/log.ts'
import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { bearer, holderOf } from '../support/gateway.ts'
import { documentOf, param } from '../support/openapi.ts'
import { CLI, launch, run } from '../support/process.ts'
import { linesOf, runZoo, writeZoo } from './setup.ts'

const callsIn = (output: string) => linesOf(output).filter(({ msg }) => msg === 'call')

test('each call has one JSON line, with no argument and no secret', async () => {
  const { as, running } = await runZoo({
    document: documentOf({ 'GET /birds': { operationId: 'list', parameters: [param('query name')] } }),
    api: { headers: { 'X-Token': 'private-token' } },
    consumers: { keeper: holderOf('private-key') },
  })
  await as(bearer('private-key')).call('list', { name: 'private-name' })
  await as(bearer('private-guess')).call('list')
  await running.waitFor(/invalid_token.*\n/)
  const common = { level: 'info', time: expect.any(Number), msg: 'call', server: 'zoo', ms: expect.any(Number) }
  expect(callsIn(running.stdout)).toEqual([
    { ...common, consumer: 'keeper', api: 'zoo', tool: 'list', outcome: 'ok', status: 200 },
    { ...common, outcome: 'invalid_token', reason: 'invalid_token' },
  ])
  expect(running.stdout).not.toContain('private-')
})

test('under stdio the log is on stderr', async () => {
  const input = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list' } })
  const { stdout, stderr } = await run([...(await writeZoo()).args, '--stdio'], { input })
  expect(linesOf(stdout)).toMatchObject([{ id: 1 }])
  expect(callsIn(stderr)).toMatchObject([{ tool: 'list', status: 200 }])
})

describe.runIf(existsSync('/dev/full'))('on a full disk', () => {
  const redirected = (redirection: string, args: string[]) =>
    launch('sh', ['-c', `exec "$@" ${redirection}`, 'sh', process.execPath, CLI, ...args])

  test.each(['>/dev/full', '>/dev/full 2>&1'])('calls go on with %s', async (redirection) => {
    const { port, url, stop } = await startBackend()
    await stop()
    const running = redirected(redirection, [...(await writeZoo()).args, '--port', `${port}`])
    const status = async () => (await clientOf(`${url}/zoo/mcp`).call('list')).status
    await expect.poll(status, { timeout: 10_000 }).toBe(200)
    expect(await status()).toBe(200)
    running.child.kill('SIGTERM')
    expect(await running.closed).toBe(0)
    expect(running.stderr.match(/ENOSPC/g)).toEqual(redirection.includes('2>') ? null : ['ENOSPC'])
  })

  test('calls go on under stdio', async () => {
    const running = redirected('2>/dev/full', [...(await writeZoo()).args, '--stdio'])
    running.child.stdin.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list' } }))
    expect([await running.closed, linesOf(running.stdout)]).toMatchObject([0, [{ id: 1 }]])
  })

  test('a command whose output is its result fails, and says why', async () => {
    const running = redirected('>/dev/full', ['key', 'keeper'])
    expect([await running.closed, running.stderr]).toEqual([1, expect.stringMatching(/^ferrule: .*ENOSPC.*\n$/)])
  })
})

test('a terminal gets readable lines, which outside text cannot forge', () => {
  const terminal = Object.assign(new PassThrough(), { isTTY: true })
  const log = new GatewayLog(terminal as never)
  log.call({
    server: 'zoo',
    caller: { kind: 'subject', name: 'ann\nbo', subject: 'ann\nbo' },
    tool: 'list',
    outcome: 'ok',
    status: 200,
    milliseconds: 1.26,
  })
  log.close()
  expect(stripVTControlCharacters(`${terminal.read()}`).slice(9)).toBe('ok    ann\\u000abo zoo list 200 1.3 ms\n')
})
