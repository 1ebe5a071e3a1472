import { PassThrough } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { expect, test } from 'vitest'
import { GatewayLog } from '../../src/telemetry/log.ts'
import { bearer, holderOf } from '../support/gateway.ts'
import { documentOf, param } from '../support/openapi.ts'
import { run } from '../support/process.ts'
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
    { ...common, consumer: 'keeper', tool: 'list', outcome: 'ok', status: 200 },
    { ...common, outcome: 'invalid_token' },
  ])
  expect(running.stdout).not.toContain('private-')
})

test('under stdio the log is on stderr', async () => {
  const input = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list' } })
  const { stdout, stderr } = await run([...(await writeZoo()).args, '--stdio'], { input })
  expect(linesOf(stdout)).toMatchObject([{ id: 1 }])
  expect(callsIn(stderr)).toMatchObject([{ tool: 'list', status: 200 }])
})

test('a terminal gets readable lines, which outside text cannot forge', () => {
  const terminal = Object.assign(new PassThrough(), { isTTY: true })
  const log = new GatewayLog(terminal as never)
  log.call({
    server: 'zoo',
    caller: { kind: 'subject', name: 'ann\nbo' },
    tool: 'list',
    outcome: 'ok',
    status: 200,
    milliseconds: 1.26,
  })
  log.close()
  expect(stripVTControlCharacters(`${terminal.read()}`).slice(9)).toBe('ok    ann\\u000abo zoo list 200 1.3 ms\n')
})
