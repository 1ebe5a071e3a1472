import { describe, expect, test } from 'vitest'
import { json } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { request } from '../support/messages.ts'
import { start } from '../support/process.ts'
import { zooFolder } from './zoo.ts'

test.each([
  ['--help', /serve.*demo.*tools.*call.*check.*init.*key/s],
  ['call --help', /^Usage: ferrule call <document> <tool> \[json\].*--dry-run/s],
  ['--version', /^\d+\.\d+\.\d+\n$/],
  ['tools zoo.json', /^getBird +GET \/birds\/\{id\} +One bird\naddBird +POST \/birds\n\n2 tools; the list is \d+ B/],
  ['tools serverless.json --read-only', /^getBird.*\n\n1 tool;/],
  ['tools zoo.json --discovery search', /2 operations, which agents reach through search_tools/],
  ['tools --config two.yaml', /^Server all\n.*2 tools;.*\nServer reads\n.*1 tool;/s],
  ['tools --config two.yaml --server reads', /^Server reads\ngetBird.*\n\n1 tool;/],
])('ferrule %s', async (line, output) => {
  const { ferrule } = await zooFolder()
  expect(await ferrule(line)).toEqual({ code: 0, stdout: expect.stringMatching(output), stderr: '' })
})

describe('ferrule serve', () => {
  test('applies its flags, lists what ferrule tools shows, and stops cleanly', async () => {
    const { backend, folder, ferrule } = await zooFolder()
    const flags = `zoo.json --base-url ${backend.url}/v2 --header X-Tenant:a --credential key=k=1 --exclude addBird`
    const gateway = await start(`serve ${flags}`.split(' '), { cwd: folder })
    const mcp = clientOf(gateway.url)
    expect(gateway.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/)
    expect(await mcp.names()).toEqual(['getBird'])
    expect({ tools: await mcp.list() }).toEqual(JSON.parse((await ferrule(`tools ${flags} --json`)).stdout))
    await mcp.call('getBird', { id: 7 })
    expect(backend.requests).toMatchObject([{ url: '/v2/birds/7', headers: { 'x-tenant': 'a', 'x-key': 'k=1' } }])
    gateway.child.kill('SIGINT')
    expect([await gateway.closed, gateway.stderr]).toEqual([0, ''])
  })

  test('--stdio serves the server that --server names', async () => {
    const { ferrule } = await zooFolder()
    const input = JSON.stringify(request(1, 'tools/list'))
    const { stdout } = await ferrule('serve --config two.yaml --stdio --server reads', input)
    expect(JSON.parse(stdout).result.tools).toMatchObject([{ name: 'getBird' }])
  })
})

describe('ferrule call', () => {
  const LONG = '9007199254740993'
  const args = `{"id":${LONG}}`

  test.each([
    [`call zoo.json getBird ${args}`, undefined],
    ['call zoo.json getBird -', `\ufeff${args}\r\n`],
    [`call --config two.yaml --server reads getBird ${args}`, undefined],
    [`call zoo.json --discovery search getBird ${args}`, undefined],
  ])('%s', async (line, input) => {
    const { ferrule, backend } = await zooFolder()
    expect(await ferrule(line, input)).toEqual({ code: 0, stdout: '{"name":"Zoë"}\n', stderr: '' })
    expect(backend.requests).toMatchObject([{ method: 'GET', url: `/v1/birds/${LONG}` }])
  })

  test('refuses arguments in UTF-16, and names the cause', async () => {
    const { ferrule } = await zooFolder()
    const input = Buffer.from(`\ufeff${args}`, 'utf16le')
    expect((await ferrule('call zoo.json getBird -', input)).stderr).toMatch(/stdin: .*UTF-8/)
  })

  test('--json prints the whole result, and an error result exits with 1', async () => {
    const { ferrule, backend } = await zooFolder()
    backend.reply = json({ why: 'gone' }, 404)
    const { code, stdout } = await ferrule(`call zoo.json getBird ${args} --json`)
    const content = [{ type: 'text', text: expect.stringContaining('"status":404') }]
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { content, isError: true, structuredContent: { _http: { status: 404 } } },
    ])
  })

  test('--dry-run sends nothing, and prints the request that a call sends, with secrets masked', async () => {
    const { ferrule, backend } = await zooFolder()
    const line = 'call zoo.json addBird {"requestBody":{"name":"Zoë"}} --credential key=SECRET'
    const [head = '', body] = (await ferrule(`${line} --dry-run`)).stdout.split('\n\n')
    expect(backend.requests).toEqual([])
    await ferrule(line)
    const [first, ...headers] = head.split('\n')
    const { connection: _, ...sent } = backend.requests[0]?.headers ?? {}
    expect([first, body]).toEqual([`POST ${backend.url}/v1/birds`, `${backend.requests[0]?.text}\n`])
    expect(Object.fromEntries(headers.map((header) => header.split(': ')))).toEqual({ ...sent, 'x-key': '***' })
  })
})
