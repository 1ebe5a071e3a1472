import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { startGateway } from '../support/gateway.ts'
import { connect } from '../support/official-clients.ts'
import { auditIn, YES } from './shop.ts'

const everything = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js')

async function serveEverything(rules: object[]) {
  const audit = { path: scratch().folder, arguments: true }
  const apis = { all: { mcp: { command: process.execPath, args: [everything, 'stdio'] } } }
  const { gateway, origin } = await startGateway({ apis, servers: { all: { rules: rules as never } }, audit })
  return { gateway, url: `${origin}/all/mcp`, audit }
}

test("a condition holds for an MCP server's tool, whose arguments are then checked", async () => {
  const { gateway, url, audit } = await serveEverything([
    { tools: ['get-sum'], when: 'has(args.a) && args.a > 100', deny: true },
  ])
  const client = await connect('sdk 1.x', { url })
  const attempts = [
    { a: 101, b: 1 },
    { a: 1, b: '1' },
    { a: 1, A: 101, b: 1 },
    { a: 1, b: 2 },
  ]
  const texts = []
  for (const args of attempts) texts.push(textOf(await client.callTool({ name: 'get-sum', arguments: args })))
  expect(texts.join('\n')).toMatch(/denies.*\n.*nothing was sent.*\bb\b.*\n.*nothing was sent.*\n.*is 3/)
  await gateway.close()
  expect(auditIn(audit.path).at(-1)).toMatchObject({
    api: 'all',
    tool: 'get-sum',
    outcome: 'ok',
    arguments: { a: 1, b: 2 },
  })
})

test.each(['client 2.x, legacy', 'client 2.x, 2026-07-28'] as const)(
  '%s approves once a call that then asks a question of its own',
  async (kind) => {
    const name = 'trigger-elicitation-request'
    const { url } = await serveEverything([{ tools: [name], approve: 'caller' }])
    const client = await connect(kind, { url }, { capabilities: { elicitation: { form: {} } } })
    const asked: boolean[] = []
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      asked.push(params.message.startsWith('Send this request?'))
      return asked.at(-1) ? YES : { action: 'accept', content: { name: 'Ana' } }
    })
    expect(textOf(await client.callTool({ name, arguments: {} }))).toMatch('Ana')
    expect(asked).toEqual([true, false])
  },
)

test('the audit says which resource or prompt was read', async () => {
  const { gateway, url, audit } = await serveEverything([])
  const client = await connect('sdk 1.x', { url })
  const [{ uri }] = (await client.listResources()).resources as [{ uri: string }]
  await client.readResource({ uri })
  await client.getPrompt({ name: 'simple-prompt' })
  await gateway.close()
  expect(auditIn(audit.path)).toMatchObject([
    { tool: 'resources/read', path: uri },
    { tool: 'prompts/get', path: 'simple-prompt' },
  ])
})
