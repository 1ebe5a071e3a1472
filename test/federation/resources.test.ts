import { McpServer } from '@modelcontextprotocol/server'
import { expect, test } from 'vitest'
import { json, write } from '../support/backend.ts'
import { holderOf } from '../support/gateway.ts'
import { connect } from '../support/official-clients.ts'
import { serveSdk } from './sdk-server.ts'
import { listing, said, serveAll, startRaw, tool } from './support.ts'

const FEATURES = { tools: {}, resources: {}, prompts: {}, completions: {} }

/** Each has a resource of its own, and a page, a template and a prompt whose names the other has too. */
async function startSource(name: string) {
  const link = (uri: string) => ({ type: 'resource_link', uri, name: 'link' })
  const embedded = { type: 'resource', resource: { uri: 'zoo://birds/7', text: name } }
  const { mcp } = await startRaw(
    {
      ...listing(tool('look', { _meta: { ui: { resourceUri: 'ui://page' } } })),
      'tools/call': () => ({
        content: [link(`zoo://${name}-only`), link('ui://page'), link(`${name}:unlisted`), embedded],
      }),
      'resources/list': () => ({ resources: [`zoo://${name}-only`, 'ui://page'].map((uri) => ({ uri, name })) }),
      'resources/templates/list': () => ({ resourceTemplates: [{ uriTemplate: 'zoo://birds/{id}', name }] }),
      'resources/read': ({ uri }, { response, id }) =>
        /^(zoo|ui):/.test(uri) || uri.startsWith(name)
          ? { contents: [{ uri, text: `${uri} of ${name}` }] }
          : void write(response, json({ jsonrpc: '2.0', id, error: { code: -32002, message: 'Not found.' } })),
      'prompts/list': () => ({ prompts: [{ name: 'tour' }, { name: `${name}_only` }] }),
      'prompts/get': () => ({ messages: [{ role: 'user', content: embedded }] }),
      'completion/complete': ({ ref }) => ({ completion: { values: [`${ref.name ?? ref.uri} of ${name}`] } }),
    },
    FEATURES,
  )
  return { mcp }
}

const urisIn = (value: unknown) =>
  Array.from(JSON.stringify(value).matchAll(/"(?:uri|uriTemplate|resourceUri)":"([^"]*)"/g), ([, uri]) => uri)

test('a URI changes only where two sources have it, then everywhere, and leads back to its own source', async () => {
  const { mcp } = await serveAll({ a: await startSource('a'), b: await startSource('b') })
  const result = async (method: string, params = {}) => (await mcp.request(method, params)).result
  expect(urisIn(await result('resources/list'))).toEqual(['zoo://a-only', 'ui://a/page', 'zoo://b-only', 'ui://b/page'])
  expect(urisIn(await result('resources/templates/list'))).toEqual(['zoo://a/birds/{id}', 'zoo://b/birds/{id}'])
  expect(urisIn(await mcp.list())).toEqual(['ui://a/page', 'ui://b/page'])
  expect(urisIn(await result('prompts/get', { name: 'b_tour' }))).toEqual(['zoo://b/birds/7'])
  const links = urisIn((await mcp.call('b_look')).result)
  expect(links).toEqual(['zoo://b-only', 'ui://b/page', 'b:unlisted', 'zoo://b/birds/7'])
  const read = await Promise.all(links.map(async (uri) => (await result('resources/read', { uri })).contents[0]))
  expect(read.map(({ uri }) => uri)).toEqual(links)
  expect(read.map(({ text }) => text)).toEqual([
    'zoo://b-only of b',
    'ui://page of b',
    'b:unlisted of b',
    'zoo://birds/7 of b',
  ])
  expect((await mcp.request('resources/read', { uri: 'c:none' })).error).toMatchObject({
    code: -32002,
    data: { uri: 'c:none' },
  })

  expect((await result('prompts/list')).prompts.map(({ name }: { name: string }) => name)).toEqual([
    'a_tour',
    'a_only',
    'b_tour',
    'b_only',
  ])
  const complete = async (ref: object) => (await result('completion/complete', { ref })).completion.values[0]
  expect(await complete({ type: 'ref/prompt', name: 'b_tour' })).toBe('tour of b')
  expect(await complete({ type: 'ref/resource', uri: 'zoo://b/birds/{id}' })).toBe('zoo://birds/{id} of b')
})

test.each([
  ['read_only', { apis: { a: { read_only: true } } }, true],
  ['include', { apis: { a: { include: ['look'] } } }, false],
  ['exclude', { apis: { a: { exclude: ['look'] } } }, false],
  ['a scope', { tools: { look: { scopes: ['admin'] } } }, false],
  ['a rule', { rules: [{ tools: ['look'], deny: 'No.' }] }, false],
  ['include, if they are turned on', { apis: { a: { include: ['look'], resources: true, prompts: true } } }, true],
  ['false', { apis: { a: { resources: false, prompts: false } } }, false],
])('resources and prompts under %s', async (_, server, isServed) => {
  const { mcp } = await serveAll({ a: await startSource('a') }, server)
  const answers = [
    await mcp.request('resources/read', { uri: 'ui://page' }),
    await mcp.request('prompts/get', { name: 'tour' }),
  ]
  expect(answers.map(({ error }) => error?.code)).toEqual(isServed ? [undefined, undefined] : [-32601, -32601])
})

test("a read counts against its caller's rate limit", async () => {
  const { as } = await serveAll(
    { a: await startSource('a') },
    {},
    { consumers: { ana: holderOf('ana', { all: { rate_limit: '1/hour' } }) } },
  )
  const read = async () => (await as('ana').request('resources/read', { uri: 'ui://page' })).status
  expect([await read(), await read()]).toEqual([200, 429])
})

test.each(['legacy', 'modern'] as const)(
  "the changes of a %s server's lists are followed, and announced",
  async (era) => {
    const servers: McpServer[] = []
    const names = ['first']
    const add = (server: McpServer, name: string) => {
      server.registerTool(name, {}, () => said(name))
      server.registerPrompt(name, {}, () => ({ messages: [] }))
    }
    const upstream = await serveSdk(era, () => {
      const server = new McpServer({ name: 'growing', version: '1' })
      for (const name of names) add(server, name)
      servers.push(server)
      return server
    })
    const { url, mcp } = await serveAll({ up: { mcp: upstream.url } })
    const client = await connect('client 2.x, 2026-07-28', { url })
    const heard = new Set<string>()
    for (const list of ['tools', 'prompts'] as const)
      client.setNotificationHandler(`notifications/${list}/list_changed`, () => void heard.add(list))
    await client.listen({ toolsListChanged: true, promptsListChanged: true })
    names.push('second')
    if (era === 'modern') upstream.notify.toolsChanged()
    else for (const server of servers) add(server, 'second')
    await expect.poll(() => [...heard].sort()).toEqual(['prompts', 'tools'])
    expect([await mcp.names(), await mcp.text('second')]).toEqual([names, 'second'])
  },
)
