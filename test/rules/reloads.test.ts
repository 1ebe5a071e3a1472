import { expect, test } from 'vitest'
import { compareConfigs } from '../../src/config/openings.ts'
import { objectSource } from '../../src/config/source.ts'
import { writeZoo } from '../operations/setup.ts'
import { clientOf, textOf } from '../support/client.ts'
import { QUIET, startGateway } from '../support/gateway.ts'
import { answering, callWithForm, refundOf, SHOP } from './shop.ts'

const DENY = { tools: ['refund'], deny: true }
const READ = { tools: ['filter'], treat_as_read: true }

const configOf = (server: object) =>
  objectSource({ apis: { zoo: { openapi: 'zoo.json', unchecked_calls: 'deny' } }, servers: { zoo: server } }).load()

test.each([
  [{ rules: [DENY] }, {}, /rules loses 1 entry/, [DENY]],
  [
    { rules: [DENY] },
    { rules: [{ ...DENY, when: 'false' }] },
    /rules loses 1 entry/,
    [DENY, { ...DENY, when: 'false' }],
  ],
  [{}, { rules: [READ, DENY] }, /treat_as_read .* gains filter/, [DENY]],
  [{ rules: [READ] }, {}, /^$/, []],
  [{ approve_writes: true }, {}, /approve_writes becomes false/, []],
])('from %j to %j opens %s', async (before, after, opened, rules) => {
  const { openings, narrowed } = await compareConfigs(await configOf(before), await configOf(after))
  expect([openings.join(), narrowed.servers.zoo?.rules]).toEqual([expect.stringMatching(opened), rules])
})

test('a no holds though its rule has gone meanwhile, and a broken edit loses no rule', async () => {
  const { config, files, backend } = await writeZoo({ document: SHOP })
  const write = (...rules: object[]) =>
    files.write('ferrule.yaml', { ...config, ...QUIET, admin: undefined, servers: { zoo: { rules } } })
  const { gateway, origin } = await startGateway(write({ tools: ['refund'], approve: 'caller' }))
  const [mcp, call] = [clientOf(`${origin}/zoo/mcp`), { name: 'refund', arguments: refundOf(5) }]
  write({ tools: ['refnud'], approve: 'caller' })
  await expect(gateway.reload()).rejects.toThrow('matches no operation')
  const no = answering(await callWithForm(mcp, call), { action: 'decline' })
  write()
  await gateway.reload()
  expect(textOf(await callWithForm(mcp, { ...call, ...no }))).toMatch('The rules changed')
  expect(backend.requests).toEqual([])
})
