import { spawnSync } from 'node:child_process'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { snippetsFor } from '../../src/admin/snippets.ts'
import { json, write } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { documentOf, gives, shape, text } from '../support/openapi.ts'
import { launch } from '../support/process.ts'

const KEY = 'keeper-key'

// The schema's `status` is text, so a client that takes an error's envelope for the body refuses it.
const OPERATIONS = {
  'GET /heron': { operationId: 'heron', ...gives(shape({ status: text })) },
  'GET /dodo': { operationId: 'dodo', ...gives(shape({ status: text })) },
}

const serve = (setup: Setup = {}) =>
  serveZoo({
    document: documentOf(OPERATIONS),
    reply: (response, { url }) =>
      write(response, url === '/heron' ? json({ status: 'nesting' }) : json({ why: 'extinct' }, 404)),
    ...setup,
  })
const serveWithKey = () => serve({ consumers: { keeper: holderOf(KEY) } })

/** The console's settings for a client, filled in. */
function snippetFor(client: string, url: string) {
  const snippets = snippetsFor({ name: 'zoo', url, way: 'key', callerHeaders: ['x-tenant'] })
  return `${snippets.find((snippet) => snippet.client === client)?.text}`.replace('YOUR_KEY', KEY)
}

const inClients = (path: string) => fileURLToPath(new URL(`clients/${path}`, import.meta.url))

/** Starts a client in a scratch home that holds these files. It gets none of the user's logins or settings. */
function startClient(command: string, args: string[], files: Record<string, unknown> = {}, env = {}) {
  const { folder, write } = scratch()
  for (const [name, content] of Object.entries(files)) write(name, content)
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]))
  return launch(command, args, { cwd: folder, env: { ...unset, PATH: process.env.PATH, HOME: folder, ...env } })
}

async function outputOf(client: ReturnType<typeof launch>) {
  client.child.stdin.end()
  await client.closed
  return client.stdout + client.stderr
}

describe("Python's mcp", () => {
  function findPython() {
    const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'python3'))
    const python = onPath.find((candidate) => spawnSync(candidate, ['-c', 'import mcp']).status === 0)
    if (!python) throw new Error('These tests need a Python that has the mcp package, anywhere on PATH.')
    return python
  }

  async function callInOneSession(url: string, ...tools: string[]) {
    const client = startClient(findPython(), [inClients('python-client.py'), url, KEY, ...tools])
    expect(await client.closed, client.stderr.slice(-1000)).toBe(0)
    return client.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  }

  test('takes a structured result, and an error on a tool with an output schema', async () => {
    const [found, missing] = await callInOneSession((await serveWithKey()).url, 'heron', 'dodo')
    expect(found).toMatchObject({ isError: false, structuredContent: { status: 'nesting' } })
    expect([missing.isError, textOf(missing)]).toEqual([true, expect.stringContaining('extinct')])
  })

  test('keeps its session after a call over the rate limit', async () => {
    const { url } = await serve({
      consumers: { keeper: holderOf(KEY) },
      server: { tools: { heron: { rate_limit: '1/day' } } },
    })
    const [first, refused, next] = await callInOneSession(url, 'heron', 'heron', 'dodo')
    expect([first.isError, refused.isError]).toEqual([false, true])
    expect(textOf(refused)).toMatch(/limit/i)
    expect(textOf(next)).toContain('extinct')
  })
})

describe('Claude Code', () => {
  const env = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', ENABLE_CLAUDEAI_MCP_SERVERS: 'false' }
  const claude = inClients('node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs')

  function listServers(server: object) {
    const files = { '.claude.json': { mcpServers: { zoo: { type: 'http', ...server } } } }
    return outputOf(startClient(process.execPath, [claude, 'mcp', 'list'], files, env))
  }

  test("connects with a key, by the console's command", async () => {
    const add = snippetFor('Claude Code', (await serveWithKey()).url)
    const script = `claude() { "$NODE" "$CLAUDE" "$@"; }\n${add}\nclaude mcp list`
    const shell = startClient('sh', ['-c', script], {}, { ...env, NODE: process.execPath, CLAUDE: claude })
    expect(await outputOf(shell)).toMatch(/zoo: .* Connected/)
  })

  test.each([
    ['no key', {}, 'A key is needed'],
    ['a wrong key in X-API-Key', { 'X-API-Key': 'wrong' }, 'A key is needed'],
    ['a wrong bearer key', { Authorization: 'Bearer wrong' }, 'The key is not valid'],
  ])('says what is wrong, given %s', async (_, headers, message) => {
    expect(await listServers({ url: (await serveWithKey()).url, headers })).toContain(message)
  })
})

describe('Codex', () => {
  // Its model provider is a closed port of this machine, so that it asks no one for a list of models.
  const configFor = (url: string) => `
check_for_update_on_startup = false
model_provider = "none"
model_providers.none = { name = "none", base_url = "http://127.0.0.1:1" }
analytics.enabled = false
feedback.enabled = false
features = { apps = false, plugins = false }
${snippetFor('Codex', url)}
`

  test('lists the tools with a key', async () => {
    const files = { '.codex/config.toml': configFor((await serveWithKey()).url) }
    const codex = startClient(process.execPath, [inClients('node_modules/.bin/codex'), 'app-server'], files)
    // The command is a wrapper, whose child would outlive a kill.
    onTestFinished(async () => void (await outputOf(codex)))
    async function request(id: number, method: string, params: object) {
      codex.child.stdin.write(`${JSON.stringify({ id, method, params })}\n`)
      const [line] = await codex.waitFor(new RegExp(`^\\{"id":${id},.*\\n`, 'm'))
      return JSON.parse(line).result
    }
    await request(1, 'initialize', { clientInfo: { name: 'test', version: '1' } })
    const { data } = await request(2, 'mcpServerStatus/list', {})
    expect(Object.keys(data[0].tools).sort()).toEqual(['dodo', 'heron'])
  })
})

describe('Gemini CLI', () => {
  const startItsClient = (url: string) => startClient(process.execPath, [inClients('gemini-client.js'), url])

  test('connects with a key', async () => {
    const settings = {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      security: { folderTrust: { enabled: false } },
      ...JSON.parse(snippetFor('Gemini CLI', (await serveWithKey()).url)),
    }
    const args = [inClients('node_modules/.bin/gemini'), 'mcp', 'list']
    const gemini = startClient(process.execPath, args, { '.gemini/settings.json': settings })
    expect(await outputOf(gemini)).toMatch(/zoo: .* Connected/)
  })

  test('hears that the list of tools has changed', async () => {
    const { url, files, gateway } = await serve()
    const gemini = startItsClient(url)
    await gemini.waitFor(/^tools .*heron/m)
    // Nothing tells when its stream is open, so the list changes until it has heard.
    let edition = 0
    async function changeAndLook() {
      files.write('zoo.json', documentOf({ ...OPERATIONS, 'GET /kite': { operationId: `kite${++edition}` } }))
      await gateway.reload()
      return gemini.stdout
    }
    await expect.poll(changeAndLook, { interval: 300 }).toMatch(/^tools .*kite/m)
  })

  test.each([
    ['a result', 'heron', 'nesting'],
    ["a 404's body", 'dodo', 'extinct'],
  ])('gives the model %s, on a tool with an output schema', async (_, tool, word) => {
    const gemini = startItsClient((await serve()).url)
    gemini.child.stdin.write(`${tool}\n`)
    expect((await gemini.waitFor(/^result .*\n/m))[0]).toContain(word)
  })
})

describe("Claude Desktop's mcp-remote", () => {
  // To mcp-remote the second is not localhost.
  test.each(['127.0.0.1', '127.0.0.2'])("lists the tools at %s with the console's settings", async (host) => {
    const { url } = await serve({ consumers: { keeper: holderOf(KEY) }, listen: { host, port: 0 } })
    const { args, env } = JSON.parse(snippetFor('Claude Desktop', url)).mcpServers.zoo
    expect(args.join('')).not.toContain(' ')
    const bridge = startClient(process.execPath, [inClients('node_modules/.bin/mcp-remote'), ...args.slice(2)], {}, env)
    bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })}\n`)
    await bridge.waitFor(/"name":"heron"/)
  })
})
