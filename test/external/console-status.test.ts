import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { CONSOLE_LINK, runConsole } from '../operations/setup.ts'
import { json, write } from '../support/backend.ts'
import { bearer, holderOf } from '../support/gateway.ts'
import { startIssuer } from '../support/issuer.ts'
import { documentOf, ZOO } from '../support/openapi.ts'
import { run, start } from '../support/process.ts'
import { openConsole, shows } from './browser.ts'

const statusFor = async (url: string, headers = {}) => {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })
  return (await fetch(url, { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } }))
    .status
}

test('a broken or deleted document shows in the header and on its card, whichever server is chosen', async () => {
  const { link, files, config } = await runConsole()
  const { card, follow, health } = await openConsole(link)
  const apis = { ...config.apis, farm: { ...config.apis.zoo, openapi: files.write('farm.json', ZOO) } }
  files.write('ferrule.yaml', {
    ...config,
    apis,
    servers: { zoo: { apis: { zoo: {} } }, farm: { apis: { farm: {} } } },
  })
  await follow('Status')
  await shows(card('API farm'), 'Serving')
  files.write('farm.json', '{"openapi": ')
  await shows(health, '1 API failing')
  await shows(card('API farm'), /Outdated.*last good version.*farm\.json/s)
  rmSync(join(files.folder, 'zoo.json'))
  await shows(health, '2 APIs failing')
  expect(await card('API zoo').innerText()).not.toContain('no errors')
  for (const name of ['zoo.json', 'farm.json']) files.write(name, ZOO)
  await shows(health, 'Serving')
})

test('an edit shows what took effect, what waits and what needs a restart, and a held one can be applied', async () => {
  const { link, files, config, running } = await runConsole({ consumers: { keeper: holderOf('key-1') } })
  const { card, follow, health, button } = await openConsole(link)
  await follow('Status')
  files.write('ferrule.yaml', {
    ...config,
    consumers: { keeper: holderOf('key-2') },
    servers: { zoo: { tools: { gone: {} } } },
  })
  await shows(card('Last reload'), /gone.*has stopped:\s+consumers.keeper.keys.*neither the old nor the new/s)
  for (const key of ['key-1', 'key-2']) expect(await statusFor(running.url, bearer(key))).toBe(401)

  files.write('ferrule.yaml', { ...config, admin: { port: 1 } })
  await shows(health, 'Restart needed')
  await shows(card('Last reload'), /admin takes a restart.*The rest took effect/s)

  files.write('ferrule.yaml', { ...config, consumers: undefined })
  await shows(health, 'Edit held')
  await shows(card('Last reload'), /lost "consumers".*access control is removed/s)
  expect(await statusFor(running.url)).toBe(401)
  await button('Apply the edit').click()
  await shows(health, 'Serving')
  expect(await statusFor(running.url)).toBe(200)
})

test('a withheld tool is listed with its difference', async () => {
  const { link, files, args } = await runConsole()
  expect((await run(['lock', ...args.slice(1)])).code).toBe(0)
  const { card, follow, health } = await openConsole(link)
  files.write('zoo.json', documentOf({ 'GET /birds': { operationId: 'list' }, 'GET /eggs': { operationId: 'eggs' } }))
  await shows(health, '1 tool withheld')
  await follow('Status')
  await shows(card('API zoo'), /ferrule\.lock.*eggs is new/s)
})

test('a frozen gateway is not answering, and a restarted one asks for its new link', async () => {
  const { link, running, files, config, args, admin } = await runConsole()
  onTestFinished(() => void running.child.kill('SIGCONT'))
  const { page, health, follow } = await openConsole(link)
  await follow('Traffic')
  running.child.kill('SIGSTOP')
  await expect.poll(() => health.innerText(), { timeout: 15_000 }).toBe('Not answering')
  expect(await page.title()).toBe('Not answering · Traffic · zoo · Ferrule')
  running.child.kill('SIGCONT')
  await shows(health, 'Serving')
  running.child.kill('SIGKILL')
  await shows(health, 'Offline')
  files.write('ferrule.yaml', { ...config, admin: { port: Number(new URL(admin).port) } })
  const [, newLink = ''] = await (await start(args)).waitFor(CONSOLE_LINK)
  await shows(page.getByRole('alert'), 'The gateway restarted. Open the new link')
  await page.goto(newLink)
  await expect.poll(() => page.title().catch(() => '')).toBe('Traffic · zoo · Ferrule')
})

test('Connect has settings for each way in, and each copy button has its own name', async () => {
  const { url: issuer } = await startIssuer()
  const { link } = await runConsole({
    oauth: { issuer },
    consumers: { keeper: holderOf('key-1') },
    server: { public: true },
  })
  const { page, card, follow, button } = await openConsole(link)
  await follow('Connect')
  await card('Codex').waitFor()
  expect(await page.locator('main').innerText()).not.toContain('YOUR_KEY')
  await button('OAuth').click()
  await shows(card('Codex'), 'codex mcp login zoo')
  await button('Key').click()
  await shows(card('Codex'), 'Bearer YOUR_KEY')
  expect(new Set(await page.getByRole('button', { name: /^Copy/ }).allTextContents()).size).toBe(8)
})

test('Traffic gives the reason of each failure, keeps its filter in the address, and pauses', async () => {
  const routes = ['slow', 'reset', 'fine'].map((name) => [`GET /${name}`, { operationId: name }])
  const { link, as, backend } = await runConsole({
    document: documentOf(Object.fromEntries(routes)),
    api: { timeout: '500ms' },
    consumers: { keeper: holderOf('key-1'), vet: holderOf('key-2') },
    reply: (response, { url }) =>
      url === '/reset' ? response.destroy() : url === '/fine' && write(response, json({})),
  })
  const [keeper, vet] = [as(bearer('key-1')), as(bearer('key-2'))]
  const { page, card, field, follow, button, health } = await openConsole(link)
  await vet.call('fine', { wings: 2 })
  for (const tool of ['slow', 'reset', 'fine']) await keeper.call(tool)
  await backend.stop()
  await keeper.call('fine')
  await shows(health, '1 API unreachable')
  await follow('Traffic')
  const calls = card('Recent calls')
  await shows(calls, /not be reached.*ok 200.*broke off.*in time.*arguments do not fit/s)
  await field('Outcome').selectOption('failed')
  await field('Consumer').pressSequentially('vet')
  await page.reload()
  await expect.poll(() => calls.locator('summary').count()).toBe(1)
  await calls.locator('summary').click()
  await shows(calls, /Paused.*API\s+zoo.*invalid_arguments/s)
  await vet.call('slow')
  await page.waitForResponse(/overview/).then(() => page.waitForResponse(/overview/))
  expect(await calls.locator('summary').count()).toBe(1)
  await button('Resume').click()
  await expect.poll(() => calls.locator('summary').count()).toBe(2)
})

test("Traffic searches the audit, which has an earlier process's calls", async () => {
  const { mcp, running, args } = await runConsole({ audit: { path: 'audit', arguments: true } })
  await mcp.call('add')
  await mcp.call('list')
  running.child.kill('SIGTERM')
  await running.closed
  const [, link = ''] = await (await start(args)).waitFor(CONSOLE_LINK)
  const { card, field, follow } = await openConsole(link)
  await follow('Traffic')
  await field('Source').selectOption('24h')
  await field('Tool').fill('add')
  const calls = card('Calls in the audit')
  await expect.poll(() => calls.locator('summary').count()).toBe(1)
  await calls.locator('summary').click()
  await shows(calls, /Request\s+POST \/birds/)
})

test('nothing is cut off on a narrow screen, even with long names', async () => {
  const long = 'a_rather_long_name_that_goes_on_and_on_without_any_break'
  const { link, files, config } = await runConsole({ document: documentOf({ 'GET /birds': { operationId: long } }) })
  files.write('ferrule.yaml', { ...config, servers: { zoo: {}, [long]: { apis: { zoo: {} } } } })
  const { page, field, button, card, follow } = await openConsole(link)
  await field('Server').selectOption(long)
  await button('Call').click()
  await shows(card('Tool result'), 'Success')
  const cutOff = `[...document.querySelectorAll('body, main, .top-bar, .card > .content')]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.innerText.slice(0, 40))`
  for (const [view, title] of Object.entries({
    Traffic: 'Recent calls',
    Status: 'Largest tools',
    Connect: 'Codex',
    Tools: 'Arguments',
  })) {
    await follow(view)
    await card(title).waitFor()
    for (const width of [400, 900]) {
      await page.setViewportSize({ width, height: 800 })
      expect([view, width, await page.evaluate(cutOff)]).toEqual([view, width, []])
    }
  }
})
