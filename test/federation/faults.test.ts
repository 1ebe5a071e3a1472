// A source that misbehaves costs only its own tools, and no child outlives its use.
import { expect, test } from 'vitest'
import { listen, startBackend, write } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { ZOO } from '../support/openapi.ts'
import { start } from '../support/process.ts'
import { childOf, clientsOf, listing, said, serveAll, startRaw, tool } from './support.ts'

/** The command, with a source named `up` beside a REST API. */
async function serveBesideZoo(up: object, env = {}) {
  const files = scratch()
  const zoo = { openapi: files.write('zoo.json', ZOO), base_url: (await startBackend()).url }
  const configure = (api: object) =>
    files.write('ferrule.yaml', { apis: { up: api, zoo }, servers: { all: { apis: { up: {}, zoo: {} } } } })
  const running = await start(['serve', '--config', configure(up)], { env })
  return Object.assign(running, clientsOf(running.url), { configure })
}

test.each([
  ['crashes', childOf, 'crash', /exited with status 3/],
  ['never answers', childOf, 'mute', /did not answer within 3 s/],
  ['never ends its list', childOf, 'endless', /does not end its list|lists more than/],
  ['lists in a circle', childOf, 'circular', /gives the same cursor again/],
  ['is not installed', () => ({ mcp: { command: 'no-such-program' } }), '', /could not be started \(ENOENT\)/],
])('a child that %s is named in the log, and the other API is served', async (_, make, mode, words) => {
  const running = await serveBesideZoo({ mcp: make(mode).mcp, timeout: '3s' })
  await running.waitFor(words)
  expect(await running.mcp.names()).toEqual(['list', 'add'])
})

test('a server that is dead at the start is served once it is up, and keeps its tools when it dies again', async () => {
  const raw = await startRaw({ ...listing(tool('look')), 'tools/call': () => said('Done.') })
  await raw.backend.stop()
  const running = await serveBesideZoo({ mcp: raw.mcp })
  await running.waitFor(/could not be reached \(ECONNREFUSED\)/)
  expect((await running.mcp.request('initialize')).result.capabilities).toHaveProperty('resources')
  const again = await listen(raw.backend.server, raw.backend.port)
  await expect.poll(running.mcp.names).toContain('look')
  await again.stop()
  await expect.poll(() => running.mcp.text('look')).toMatch(/could not be reached.*Nothing was carried out/)
  expect(await running.mcp.names()).toEqual(['look', 'list', 'add'])
})

test('a call that hangs, is too large or ends the child fails with its cause, and the next one works', async () => {
  const { mcp } = await serveAll({ up: { mcp: childOf().mcp, timeout: '3s', max_response_size: '100KiB' } })
  expect(await mcp.text('hang')).toMatch(/within 3 s \(timeout\).*may have been carried out/)
  expect(await mcp.text('large')).toContain('100 KiB (max_response_size)')
  expect(await mcp.text('count')).toBe('1')
  expect(await mcp.text('exit')).toContain('exited with status 4')
  expect(await mcp.text('count')).toBe('1')
})

test('a child that crashes again and again is not started for every call', async () => {
  const child = childOf()
  const { mcp } = await serveAll({ up: { mcp: child.mcp } })
  const texts = []
  while (texts.length < 30) texts.push(await mcp.text('exit'))
  expect(texts).toContainEqual(expect.stringMatching(/status 4, and keeps failing/))
  expect(child.started().length).toBeLessThan(10)
})

test.each([
  ['a web page', { headers: { 'content-type': 'text/html' }, body: '<html>' }, /answered 200 without an MCP response/],
  ['an error page', { status: 502, body: 'Bad gateway' }, /answered 502.*may have been carried out/],
  ['broken JSON', { body: '{"jsonrpc":"2.0","result":{"content":[}' }, /not JSON/],
  [
    'a stream that just ends',
    { headers: { 'content-type': 'text/event-stream' }, body: ': bye\n\n' },
    /without an MCP response/,
  ],
  [
    'an endless event',
    { headers: { 'content-type': 'text/event-stream' }, body: `data: ${'x'.repeat(300_000)}` },
    /max_response_size/,
  ],
])('%s in the place of a response is an error that says so', async (_, reply, words) => {
  const raw = await startRaw({
    ...listing(tool('add')),
    'tools/call': (_, { response }) => void write(response, reply),
  })
  expect(await (await serveAll({ up: { mcp: raw.mcp, max_response_size: '100KiB' } })).mcp.text('add')).toMatch(words)
})

test("a child's rubbish is skipped, its stderr is logged without its secrets, and it gets none of the gateway's", async () => {
  const running = await serveBesideZoo(
    { mcp: childOf('sound', { API_TOKEN: 'sk-4f9a8b7c6d5e' }).mcp },
    { GATEWAY_SECRET: 'ours' },
  )
  expect(await running.mcp.text('rubbish')).toBe('Still here.')
  await running.waitFor(/up: This output is no MCP message.*Starting up/)
  await running.mcp.call('complain')
  await running.waitFor(/up: Cannot use \*\*\*/)
  const env = JSON.parse(await running.mcp.text('env'))
  expect([env.PATH, env.API_TOKEN, env.GATEWAY_SECRET]).toEqual([process.env.PATH, '***', undefined])
})

test.each(['flood_output', 'flood_log'])('during a %s calls go on, and the log stays short', async (name) => {
  const running = await serveBesideZoo({ mcp: childOf().mcp })
  await running.mcp.call(name)
  await running.waitFor(/noise/)
  for (let count = 0; count < 20; count += 1) expect(await running.mcp.text('list')).toContain('ok')
  expect((running.stdout + running.stderr).match(/noise/g)?.length).toBeLessThan(1000)
})

test('after SIGTERM no process is left of a child that ignores its input and signals', async () => {
  const child = childOf('stubborn')
  const running = await serveBesideZoo({ mcp: child.mcp })
  await expect.poll(running.mcp.names).toContain('count')
  expect(child.running()).toHaveLength(2)
  running.child.kill('SIGTERM')
  expect(await running.closed).toBe(0)
  await expect.poll(child.running).toEqual([])
})

test('after SIGKILL a child sees the end of its input', async () => {
  const child = childOf()
  const running = await serveBesideZoo({ mcp: child.mcp })
  await expect.poll(running.mcp.names).toContain('count')
  running.child.kill('SIGKILL')
  await expect.poll(child.running).toEqual([])
})

test('100 reloads keep a child whose settings stay, and leave none of those that they replace', async () => {
  const child = childOf()
  const running = await serveBesideZoo({ mcp: child.mcp })
  await expect.poll(running.mcp.names).toContain('count')
  const reloads = () => (running.stdout + running.stderr).match(/Reloaded/g)?.length ?? 0
  for (let count = 1; count <= 100; count += 1) {
    const before = reloads()
    if (count === 81) expect(child.started()).toHaveLength(1)
    if (count > 80) running.configure({ mcp: child.mcp, timeout: `${count}s` })
    running.child.kill('SIGHUP')
    await expect.poll(reloads, { interval: 2 }).toBeGreaterThan(before)
  }
  expect(child.started().length).toBeGreaterThan(5)
  await expect.poll(child.running).toHaveLength(1)
}, 120_000)
