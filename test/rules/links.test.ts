// Clients that cannot ask get a link, to the console or to a page behind the sign-in.
import { chmodSync, existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { runConsole } from '../operations/setup.ts'
import { browserOf, serveSignIn } from '../people/support.ts'
import { startBackend } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { request } from '../support/messages.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { CLI, launch } from '../support/process.ts'
import { auditIn, refundOf, routesOf, SHOP } from './shop.ts'

const linkIn = (result: unknown) => /http\S+/.exec(textOf(result))?.[0] ?? 'no link'
const REFUND = { name: 'refund', arguments: refundOf(500, { note: '<b>hi</b>' }) }

test.each(OFFICIAL_CLIENTS)('%s without forms repeats its call once the console has approved it', async (kind) => {
  const { running, backend, api, admin } = await runConsole({ document: SHOP, server: { approve_writes: true } })
  const client = await connect(kind, running)
  const link = linkIn(await client.callTool(REFUND))
  expect(linkIn(await client.callTool(REFUND))).toBe(link)
  await client.callTool({ name: 'orders' })
  const [row, ...others] = (await api('approvals')).rows
  expect([link, others]).toEqual([`${admin}/#/approvals/zoo/${row.id}`, []])
  expect((await api(`approval?id=${row.id}`)).text).toMatch(/^POST http:\S+\/refunds\/r7\n.*"amount":500/s)

  const decision = { id: row.id, isApproved: true }
  expect((await fetch(`${admin}/api/decide`, { method: 'POST', body: JSON.stringify(decision) })).status).toBe(401)
  expect(await api('decide', decision)).toEqual({ state: 'approved' })
  expect((await client.callTool({ ...REFUND, arguments: refundOf(501) })).isError).toBe(true)
  expect((await client.callTool(REFUND)).isError).toBeUndefined()
  expect(linkIn(await client.callTool(REFUND))).not.toBe(link)
  expect((await api('decide', decision)).error).toMatch('no longer waits')
  expect(routesOf(backend)).toEqual(['GET /orders', 'POST /refunds/r7'])
})

async function serveTeam(approve: unknown) {
  const audit = { path: scratch().folder }
  const rules = [{ name: 'big', tools: ['refund'], approve: approve as 'caller' }]
  const team = await serveSignIn({
    document: SHOP,
    api: () => ({ credentials: {} }),
    servers: { zoo: { rules } },
    audit,
  })
  Object.assign(team.provider.users, { ana: { groups: ['staff', 'finance'] }, fay: { groups: ['finance'] } })
  const { mcp, browser } = await team.signIn('ana')
  const call = async () => (await mcp.call('refund', REFUND.arguments)).result
  return { ...team, audit, call, own: browser, link: linkIn(await call()) }
}

test('someone else in the group approves, and neither the requester nor another holder of the link can', async () => {
  const { link, own, call, backend, gateway, audit } = await serveTeam({ groups: ['finance'] })
  const stranger = await browserOf('bob').open(link)
  expect([stranger.status, stranger.text.includes('r7')]).toEqual([403, false])
  const { submit } = await own.open(link.replace(/approvals.*/, 'account'))
  const csrf = /name="csrf" value="([^"]+)"/.exec((await submit()).text)?.[1] ?? ''
  expect((await own.open(link, { csrf, decision: 'approve' })).text).toMatch('This needs someone else')
  const fay = browserOf('fay')
  const page = await fay.open(link)
  expect(page.text).toMatch(/ana \(staff\).*big needs approval.*\/refunds\/r7.*&#60;b&#62;hi/s)
  expect((await fay.open(link, { decision: 'approve' })).status).toBe(403)
  expect(linkIn(await call())).toBe(link)
  expect(backend.requests).toEqual([])

  expect((await page.submit({ decision: 'approve' })).text).toMatch('Approved')
  await call()
  expect(backend.requests).toHaveLength(1)
  await gateway.close()
  expect(auditIn(audit.path).find(({ outcome }) => outcome === 'started')).toMatchObject({
    subject: 'ana',
    rule: 'big',
    approver: 'fay',
  })
})

test("another's no stands, however often the agent asks", async () => {
  const { link, call, backend } = await serveTeam({ groups: ['finance'] })
  await (await browserOf('fay').open(link)).submit({ decision: 'decline' })
  for (const result of [await call(), await call()]) expect(textOf(result)).toMatch('declined by fay')
  expect(backend.requests).toEqual([])
})

test('a signed-in caller approves their own call on the page, and nobody else does', async () => {
  const { link, own, call, backend } = await serveTeam('caller')
  expect((await browserOf('fay').open(link)).status).toBe(403)
  await (await own.open(link)).submit({ decision: 'approve' })
  await call()
  expect(backend.requests).toHaveLength(1)
})

test.runIf(process.platform === 'linux')('--approve-writes on stdio opens a waiting call in the browser', async () => {
  const [{ folder, write }, backend] = [scratch(), await startBackend()]
  chmodSync(
    write('xdg-open', `#!/bin/sh\nprintf %s "$1" > ${folder}/part && mv ${folder}/part ${folder}/opened`),
    0o755,
  )
  const args = [CLI, 'serve', write('shop.json', SHOP), '--base-url', backend.url, '--stdio', '--approve-writes']
  const running = launch(process.execPath, args, { env: { DISPLAY: ':0', PATH: `${folder}:${process.env.PATH}` } })
  running.child.stdin.write(`${JSON.stringify(request(1, 'tools/call', REFUND))}\n`)
  const [, token] = await running.waitFor(/#token=([\w-]+)/)
  const [, origin, route] = await running.waitFor(/(http:\S+)\/#(\/approvals\/api\/\w+)/)
  await expect.poll(() => existsSync(`${folder}/opened`)).toBe(true)
  expect(readFileSync(`${folder}/opened`, 'utf8')).toBe(`${origin}/#token=${token}${route}`)
  expect(running.stdout).not.toContain(token)
  expect(backend.requests).toEqual([])
})
