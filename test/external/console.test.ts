import { expect, test } from 'vitest'
import { CONSOLE_LINK, runConsole } from '../operations/setup.ts'
import { json } from '../support/backend.ts'
import { clientOf, envelopeOf, textOf } from '../support/client.ts'
import { holderOf } from '../support/gateway.ts'
import { documentOf, int, named, param, shape, takes, text } from '../support/openapi.ts'
import { start } from '../support/process.ts'
import { openConsole, shows } from './browser.ts'

async function openDemo() {
  const demo = await start(['demo'])
  const [, link = ''] = await demo.waitFor(CONSOLE_LINK)
  return { ...(await openConsole(link)), link, mcp: clientOf(demo.url) }
}

test('the playground previews a read, copies it as curl, calls it, and the call shows in Traffic', async () => {
  const { button, card, field, follow, clipboard, mcp } = await openDemo()
  await field('hungry').selectOption('true')
  await field('diet').fill('["seeds", "fish"]')
  await button('Preview').click()
  await shows(card('HTTP request'), /GET http:.*\/v1\/birds\?hungry=true&diet=seeds,fish.*x-aviary-key: \*\*\*/s)
  await shows(card('HTTP reply'), 'Nothing was sent')
  await button('Copy as curl').click()
  await expect.poll(clipboard).toMatch(/^curl .*diet=seeds,fish'.*-H 'x-aviary-key: \*\*\*'/s)

  await button('Call').click()
  await shows(card('Tool result'), /Structured.*"name": "Saffron"/s)
  await shows(card('HTTP reply'), '200 OK')
  await shows(card('MCP call'), '"name": "list_birds"')
  await button('Raw').click()
  await shows(card('Tool result'), '"structuredContent":{"birds":[{"id":3,')

  await follow('Traffic')
  await shows(card('Recent calls'), /operator\s+list_birds\s+ok 200/)
  await mcp.call('get_bird', { id: 99 })
  await shows(card('Recent calls'), /anonymous\s+get_bird\s+error\s+404/)
  await shows(card('Errors'), '50.0% of calls')
})

test('a write is made by keyboard alone, and is sent only once it is confirmed', async () => {
  const { page, card, field, mcp } = await openDemo()
  const isHungry = async () => envelopeOf((await mcp.call('get_bird', { id: 1 })).result).hungry
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  await field('limit').waitFor()
  await press('/', 'f', 'e', 'e', 'd')
  await shows(page.getByRole('navigation', { name: 'Tools' }), /\d of \d tools\s+feed_bird/)
  await press('ArrowDown', 'Enter')
  await field('id').waitFor()
  await press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', '1', 'Enter')
  await shows(page.getByRole('dialog'), /POST http:.*\/v1\/birds\/1\/feed/)
  await press('Enter')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  expect(await isHungry()).toBe(true)
  await press('Control+Enter')
  await page.getByRole('dialog').waitFor()
  await press('Tab', 'Enter')
  await shows(card('Tool result'), '"hungry": false')
  expect(await isHungry()).toBe(false)
})

test('the token leaves the address and outlasts a reload, and without it nothing is shown', async () => {
  const { page, field, link } = await openDemo()
  await field('limit').waitFor()
  expect(page.url()).not.toContain('token')
  await page.reload()
  await field('limit').waitFor()
  await page.evaluate('sessionStorage.clear()')
  await page.reload()
  await shows(page.locator('body'), /^The console cannot open\s+Open the link that the gateway printed/)
  await page.evaluate(`location.href = ${JSON.stringify(link)}`)
  await field('limit').waitFor()
})

test('markup from a document or a backend stays text in every view', async () => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>'
  const parameters = [param('query kind', { ...text, enum: [markup] }, { description: markup })]
  const operations = {
    'GET /birds': { operationId: 'list', summary: markup, tags: [markup], parameters },
    'POST /birds': { operationId: 'add', ...takes(named(markup)) },
  }
  const { link } = await runConsole({
    document: documentOf(operations, { info: { title: markup, version: '1' } }),
    reply: { headers: { 'content-type': 'text/html', 'x-note': markup }, body: markup },
  })
  const { page, button, card, follow } = await openConsole(link)
  const steps: [() => Promise<void>, string][] = [
    [() => button('Call').click(), 'HTTP reply'],
    [() => button('Raw').click(), 'Tool result'],
    [() => button('Playground').click(), 'Arguments'],
    [() => button('Definition').click(), 'Description'],
    [() => follow('Status'), 'API zoo'],
  ]
  for (const [step, title] of steps) {
    await step()
    await shows(card(title), markup)
    expect(await page.locator('b, img[src=x]').count()).toBe(0)
  }
})

test("long integers stay exact through both editors, and a caller's header can be given", async () => {
  const long = '9007199254740993123'
  const operation = { operationId: 'put', parameters: [param('path id', int)], ...takes(shape({ mate: int })) }
  const { link, backend } = await runConsole({
    document: documentOf({ 'PUT /birds/{id}': operation }),
    api: { headers: { 'X-Org': '${http_x_tenant}' } },
    reply: json(`{"ring":${long}}`),
  })
  const { page, button, card, field } = await openConsole(link)
  await field('x-tenant').fill('north')
  await field('id').fill(long)
  await field('mate').fill(`-${long}`)
  await button('JSON').click()
  const typed = await field('Arguments as JSON').inputValue()
  await field('Arguments as JSON').fill('{"unknown": 1}')
  await button('Form').click()
  await shows(page.getByRole('alert'), 'The form cannot hold this')
  await field('Arguments as JSON').fill(typed)
  await button('Form').click()
  await button('Call').click()
  await button('Send').click()
  for (const title of ['MCP call', 'HTTP request', 'HTTP reply', 'Tool result']) await shows(card(title), long)
  expect(backend.requests).toMatchObject([
    { url: `/birds/${long}`, text: `{"mate":-${long}}`, headers: { 'x-org': 'north' } },
  ])
})

test('any of 1,500 tools can be scrolled to or found, and is called as an agent would', async () => {
  const operations = Array.from({ length: 1500 }, (_, n) => [`GET /cages/${n}`, { operationId: `cage_${n}` }])
  const { link, backend } = await runConsole({ document: documentOf(Object.fromEntries(operations)) })
  const { page, button, card, field, follow } = await openConsole(link)
  await page.getByTitle('cage_50', { exact: true }).scrollIntoViewIfNeeded()
  await page.getByTitle('cage_100', { exact: true }).waitFor()
  await field('Search tools').fill('GET /cages/1499')
  await follow('cage_1499')
  await page.getByRole('heading', { name: 'cage_1499' }).waitFor()
  await button('Call').click()
  await shows(card('MCP call'), /call_read_tool.*cage_1499/s)
  expect(backend.requests).toMatchObject([{ url: '/cages/1499' }])
})

test('Connect gives settings that work, and the page follows reloads', async () => {
  const { link, files, config } = await runConsole({ consumers: { keeper: holderOf('key-1') } })
  const { page, card, follow, clipboard } = await openConsole(link)
  await follow('Connect')
  await card('Cursor').getByRole('button').click()
  await shows(card('Cursor'), 'Copied')
  const { url, headers } = JSON.parse((await clipboard()).replace('YOUR_KEY', 'key-1')).mcpServers.zoo
  expect(await clientOf(url, headers).names()).toEqual(['list', 'add'])

  await follow('Tools')
  files.write('ferrule.yaml', { ...config, servers: { zoo: {}, reads: { apis: { zoo: { read_only: true } } } } })
  await page.getByRole('combobox', { name: 'Server' }).selectOption('reads')
  await shows(page.getByRole('navigation', { name: 'Tools' }), /1 tool\b/)
  files.write('ferrule.yaml', { ...config, lisen: {} })
  await follow('Reload failed')
  await shows(card('Last reload'), /failed.*lisen/s)
})

test('the demo has a rule, an approval whose link opens in a new tab, and an MCP source', async () => {
  const { page, button, card, field, follow, mcp } = await openDemo()
  await follow('add_bird')
  await shows(page.locator('.heading'), /one-fisher.*diet == 'fish'.*Denies/s)

  const [link = ''] = /http:\S+approvals[\w/-]+/.exec(textOf((await mcp.call('release_bird', { id: 1 })).result)) ?? []
  await page.getByRole('link', { name: 'Approvals (1)' }).waitFor()
  const tab = await page.context().newPage()
  await tab.goto(link)
  await tab.getByRole('button', { name: 'Approve' }).click()
  await shows(tab.locator('main'), 'is approved')
  await tab.close()
  expect((await mcp.call('release_bird', { id: 1 })).result.isError).toBeFalsy()

  await follow('look_up_species')
  await page.getByRole('heading', { name: 'look_up_species' }).waitFor()
  await field('species').selectOption('Eurasian wren')
  await button('Call').click()
  for (const title of ["Source's result", 'Tool result']) await shows(card(title), 'A tiny brown bird')
  await follow('Resources')
  for (const [title, action, words] of [
    ['Resources', 'Read feeding', 'smallest first'],
    ['Prompts', 'Get morning_round', 'Which birds'],
  ] as const) {
    await card(title).locator('summary').click()
    await button(action).click()
    await shows(card(title), words)
  }
  await follow('Status')
  await shows(card('API guide'), /Serving.*MCP.*1 resource · 1 prompt/s)
})
