import { readFileSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { expect, test } from 'vitest'
import { runConsole } from '../operations/setup.ts'
import { json, write } from '../support/backend.ts'
import type { Setup } from '../support/gateway.ts'
import { documentOf, int, listOf, param, shape, takes, text } from '../support/openapi.ts'
import { openConsole, shows } from './browser.ts'

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)
const bytes = { type: 'string', format: 'binary' }

const BIRDS = documentOf({
  'POST /birds': {
    operationId: 'add',
    ...takes(
      shape(
        { name: text, age: int, note: text, password: text, rings: listOf(int), nest: shape({ height: int }) },
        'name',
      ),
    ),
  },
  'GET /birds': { operationId: 'list', parameters: [param('query limit', int)] },
})

async function open(setup: Setup) {
  const zoo = await runConsole(setup)
  const opened = await openConsole(zoo.link)
  const send = async () => {
    await opened.button('Call').click()
    await opened.button('Send').click()
  }
  return { ...zoo, ...opened, send, summary: opened.page.locator('.panes .summary p') }
}

test('a write in flight shows as sent, after another view, a reload and a lost connection too', async () => {
  const held: ServerResponse[] = []
  const { page, card, field, follow, send, summary, backend } = await open({
    document: BIRDS,
    reply: (response) => held.push(response),
  })
  await field('name').fill('Pip')
  await send()
  await expect.poll(() => held).toHaveLength(1)
  const detours = [async () => {}, () => follow('Status').then(() => page.goBack()), () => page.reload()]
  for (const detour of detours) {
    await detour()
    await shows(summary, /^Sent, waiting/)
    await shows(card('HTTP request'), 'Pip')
    expect(await page.locator('main').innerText()).not.toContain('Nothing was sent')
  }
  await page.context().setOffline(true)
  await shows(summary, /^Sent, waiting.*connection/)
  write(held[0] as ServerResponse, json({ id: 'ring-7' }, 201))
  await page.context().setOffline(false)
  await shows(card('Tool result'), 'ring-7')
  expect(backend.requests).toHaveLength(1)
})

test('a waiting call can be cancelled', async () => {
  let isClosed = false
  const { button, card, summary } = await open({ reply: (response) => response.on('close', () => (isClosed = true)) })
  await button('Call').click()
  await shows(card('HTTP request'), '/birds')
  await button('Cancel the call').click()
  await shows(summary, /^Cancelled/)
  await expect.poll(() => isClosed).toBe(true)
})

test('arguments and the result outlast another tool and a reload, and secrets stay out of the storage', async () => {
  const { page, card, field, follow, send, button } = await open({ document: BIRDS, reply: json({ id: 'ring-7' }) })
  await field('name').fill('Pip')
  await field('password').fill('very-secret')
  await send()
  await shows(card('Tool result'), 'ring-7')
  await follow('list')
  await field('limit').waitFor()
  await page.goBack()
  expect(await field('password').inputValue()).toBe('very-secret')
  await button('JSON').click()
  await field('Arguments as JSON').fill('{"requestBody": {"name": "Zoë", "password": "very-secret"}}')
  expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toContain('very-secret')
  await page.reload()
  await button('Form').click()
  expect([await field('name').inputValue(), await field('password').inputValue()]).toEqual(['Zoë', ''])
  await shows(card('Tool result'), 'ring-7')
})

test('switching editors changes no text, and errors mark their field and their line', async () => {
  const { page, card, field, button, send, backend } = await open({ document: BIRDS })
  const invalid = page.locator('[aria-invalid=true]')
  await field('rings').fill('[1,\n2,]')
  await shows(card('Arguments'), 'Line 2 is not valid JSON')
  await button('JSON').click()
  expect(await field('Arguments as JSON').inputValue()).toMatch(/"rings": \[1,\s+2,\]/)
  await button('Call').click()
  await shows(page.getByRole('alert'), 'nothing was sent')
  await button('Form').click()
  expect(await field('rings').inputValue()).toBe('[1,\n2,]')

  const typed = '{ "requestBody":\n\n{"note":"one\\ntwo",   "name":"Pip", "nest": {"height": "tall"}} }'
  await button('JSON').click()
  await field('Arguments as JSON').fill(typed)
  await button('Form').click()
  expect(await field('note').inputValue()).toBe('one\ntwo')
  await button('JSON').click()
  expect(await field('Arguments as JSON').inputValue()).toBe(typed)
  await button('Form').click()
  await button('Call').click()
  await expect.poll(() => field('height').and(invalid).count()).toBe(1)
  expect(await invalid.count()).toBe(1)
  await field('height').fill('3')
  await send()
  await shows(card('Tool result'), 'Success')
  expect(backend.requests.map(({ text }) => JSON.parse(text))).toEqual([
    { name: 'Pip', note: 'one\ntwo', nest: { height: 3 } },
  ])

  await page.getByTitle('list', { exact: true }).click()
  await field('limit').fill('many')
  await button('Call').click()
  await expect.poll(() => field('limit').and(invalid).count()).toBe(1)
})

test.each([
  ['a multipart field', takes(shape({ photo: bytes }), 'multipart/form-data'), 'photo'],
  ['a list of files', takes(shape({ photos: listOf(bytes) }), 'multipart/form-data'), 'photos'],
  ['a whole body', takes(bytes, 'image/png'), 'requestBody'],
  ['a body of any image type', takes(bytes, 'image/*'), 'requestBody'],
])('a file is picked for %s, and the confirmation names it', async (_, body, name) => {
  const { page, card, field, button, backend } = await open({
    document: documentOf({ 'POST /photos': { operationId: 'upload', ...body } }),
  })
  await field(name).setInputFiles({ name: 'wren.png', mimeType: 'image/png', buffer: PNG })
  await shows(card('Arguments'), 'wren.png')
  await button('Call').click()
  await shows(page.getByRole('dialog'), 'It uploads wren.png (70 B)')
  await button('Send').click()
  await shows(card('Tool result'), 'Success')
  expect(backend.requests[0]?.bytes.includes(PNG)).toBe(true)
})

test('an image is shown, audio can be played, and other bytes are saved', async () => {
  const samples = Buffer.alloc(8000, 128)
  const head = '52494646641f000057415645666d74201000000001000100401f0000401f00000100080064617461401f0000'
  const { page, button, backend } = await open({ reply: { headers: { 'content-type': 'image/png' }, body: PNG } })
  await button('Call').click()
  await expect.poll(() => page.evaluate('document.querySelector(".bytes img")?.naturalWidth')).toBe(1)
  backend.reply = { headers: { 'content-type': 'audio/wav' }, body: Buffer.concat([Buffer.from(head, 'hex'), samples]) }
  await button('Call').click()
  await expect.poll(() => page.evaluate('document.querySelector("audio")?.duration')).toBe(1)
  backend.reply = { headers: { 'content-type': 'application/pdf' }, body: PNG }
  await button('Call').click()
  await shows(page.locator('.bytes'), 'application/pdf, 70 B')
  const [download] = await Promise.all([page.waitForEvent('download'), button('Save').click()])
  expect([download.suggestedFilename(), readFileSync(await download.path())]).toEqual(['list.pdf', PNG])
})

test("a script's inner calls are shown, each with its own request and reply", async () => {
  const { page, card, field, button } = await open({
    document: BIRDS,
    server: { code: 'read' },
    reply: (response, { url }) => setTimeout(write, url.endsWith('1') ? 50 : 0, response, json({ from: url })),
  })
  await page.getByTitle('run_code', { exact: true }).click()
  await field('code').fill(
    'await Promise.all([1, 2].map((limit) => tools.list({ limit })))\nawait tools.list({ limit: "x" })',
  )
  await button('Call').click()
  await shows(card('Inner calls'), /3 calls.*ok 200.*ok 200.*failed/s)
  await card('Inner calls').locator('summary').last().click()
  await shows(card('Inner calls'), 'limit must be')
  await card('Inner calls').locator('summary').first().click()
  await shows(card('Inner calls').locator('details').first(), /GET \S+limit=1.*"from": "\/birds\?limit=1"/s)
})

test('text that starts like JSON stays text where no list is taken, and a file past the limit is refused at once', async () => {
  const title = { oneOf: [text, int] }
  const { card, field, send, backend } = await open({
    document: documentOf({
      'POST /notes': { operationId: 'add', ...takes(shape({ title, photo: bytes }), 'multipart/form-data') },
    }),
    limits: { max_request_size: '4KiB' },
  })
  await field('photo').setInputFiles({ name: 'large.bin', mimeType: 'image/png', buffer: Buffer.alloc(3100) })
  await shows(card('Arguments'), 'room for 3 KiB')
  await field('title').fill('[Urgent] feed Pip')
  await send()
  await expect.poll(() => backend.requests[0]?.text).toContain('[Urgent] feed Pip')
})
