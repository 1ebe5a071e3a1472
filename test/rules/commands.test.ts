import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { writeZoo } from '../operations/setup.ts'
import { scratch } from '../support/files.ts'
import { holderOf } from '../support/gateway.ts'
import { documentOf, param } from '../support/openapi.ts'
import { run } from '../support/process.ts'
import { auditIn, refundOf, routesOf, SHOP } from './shop.ts'

async function commandOnShop() {
  const rules = [
    { name: 'big', tools: ['refund'], when: 'args.requestBody.amount > 100', approve: { groups: ['finance'] } },
    { tools: ['refund'], when: 'caller.name == "intern"', deny: 'Ask Ana.' },
    { tools: ['delete*'], scopes: ['admin'] },
    { tools: ['orders', 'filter'], when: 'args.limit > 50', deny: true as const },
  ]
  const setup = { document: SHOP, server: { rules }, consumers: { intern: holderOf('k') }, audit: { path: './audit' } }
  const { args, ...zoo } = await writeZoo(setup)
  const call = (tool: string, given: object, ...flags: string[]) =>
    run(['call', ...args.slice(1), tool, JSON.stringify(given), ...flags])
  return { ...zoo, call, check: () => run(['check', ...args.slice(1)]) }
}

test('a dry run says what each rule would do, for the operator or a consumer', async () => {
  const { call, backend } = await commandOnShop()
  const [own, intern, scoped, unknown] = await Promise.all([
    call('refund', refundOf(500), '--dry-run'),
    call('refund', refundOf(5), '--dry-run', '--as', 'intern'),
    call('deleteOrder', { id: '1' }, '--dry-run', '--as', 'intern'),
    call('orders', {}, '--dry-run', '--as', 'inter'),
  ])
  expect(own).toMatchObject({ code: 0, stdout: expect.stringMatching(/^POST /) })
  expect(own.stderr).toMatch(
    /big holds the call for approval by someone else in finance.*\n.*rules\[1\] does not apply/,
  )
  expect(intern).toMatchObject({ code: 1, stderr: expect.stringContaining('rules[1] denies the call: Ask Ana.') })
  expect((await call('deleteOrder', { id: '1' }, '--dry-run')).stderr).toBe('Rule rules[2] needs the scopes: admin.\n')
  expect(scoped.stderr).toMatch('needs the scopes: admin')
  expect(unknown.stderr).toMatch(/no consumer named "inter".*"intern"/)
  expect(backend.requests).toEqual([])
})

test('check warns of a condition that refuses tools which lack its argument', async () => {
  const { stdout } = await (await commandOnShop()).check()
  expect(stdout.match(/The rule .*/g)).toEqual([
    expect.stringMatching(/rules\[3\] reads args.limit .* 1 tool .* filter/),
  ])
})

test('a call from the command line keeps to the rules, and is in the audit', async () => {
  const { call, backend, files } = await commandOnShop()
  const codes = [
    await call('refund', refundOf(500)),
    await call('refund', refundOf(5), '--as', 'intern'),
    await call('refund', refundOf(5)),
  ]
  expect([codes.map(({ code }) => code), routesOf(backend)]).toEqual([[1, 1, 0], ['POST /refunds/r7']])
  const lines = auditIn(`${files.folder}/audit`)
  expect(lines.map(({ via, outcome }) => `${via} ${outcome}`)).toEqual([
    'cli denied',
    'cli denied',
    'cli started',
    'cli ok',
  ])
})

test('check and init point out misleading methods, and the suggestion loads once it is taken', async () => {
  const { folder, write } = scratch()
  const document = documentOf({
    'POST /orders/filter': { operationId: 'filterOrders' },
    'POST /filter': { operationId: 'createFilter' },
    'POST /messages/read': { operationId: 'markRead' },
    'GET /pods/{name}/exec': { operationId: 'connectPodExec', parameters: [param('path name')] },
    'GET /pods': { operationId: 'listPods' },
  })
  write('api.json', document)
  const names = (text: string) => text.match(/filterOrders|createFilter|markRead|connectPodExec|listPods/g)
  const { stdout, code } = await run(['check', 'api.json'], { cwd: folder })
  expect([code, names(stdout.slice(stdout.indexOf('To consider')))]).toEqual([0, ['filterOrders', 'connectPodExec']])

  await run(['init', 'api.json'], { cwd: folder })
  const readOnly = async () => {
    const { tools } = JSON.parse((await run(['tools', '--config', 'ferrule.yaml', '--json'], { cwd: folder })).stdout)
    return names(
      JSON.stringify(
        tools.flatMap(({ name, annotations }: { name: string; annotations: { readOnlyHint: boolean } }) =>
          annotations.readOnlyHint ? name : [],
        ),
      ),
    )
  }
  expect(await readOnly()).toEqual(['connectPodExec', 'listPods'])
  write('ferrule.yaml', readFileSync(`${folder}/ferrule.yaml`, 'utf8').replace(/^ {4}# (?=rules:|tools:| )/gm, '    '))
  expect(await readOnly()).toEqual(['filterOrders', 'listPods'])
})

test('check warns of a rule whose calls nobody could approve', async () => {
  const { write } = scratch()
  const rules = [{ name: 'big', tools: ['refund'], approve: { groups: ['finance'] } }]
  const config = { apis: { shop: { openapi: write('shop.json', SHOP) } }, servers: { shop: { rules } } }
  const checks = [config, { ...config, admin: {} }].map((one, at) =>
    run(['check', '--config', write(`${at}.json`, one)]),
  )
  expect((await Promise.all(checks)).map(({ stdout }) => /Nobody can approve .* big.*"sign_in"/.test(stdout))).toEqual([
    true,
    false,
  ])
})

test("audit finds its folder in a config without needing the gateway's secrets", async () => {
  const { write } = scratch()
  const apis = { shop: { openapi: './shop.json', credentials: { key: '${env.NOT_SET_HERE}' } } }
  const config = write('ferrule.json', { apis, audit: { path: '.' } })
  write('2027-01-04.jsonl', '{"v":1,"id":"a","time":"2027-01-04","server":"shop","outcome":"ok"}\n')
  expect(await run(['audit', '--config', config])).toMatchObject({ code: 0, stdout: '2027-01-04 - shop ok\n' })
})
