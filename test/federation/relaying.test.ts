// Questions, progress, log messages, cancellation and updates, between clients and servers of every era.
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { json, write } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { mirroring, modern, reserved } from '../support/messages.ts'
import { connect } from '../support/official-clients.ts'
import { ANSWERED, ANSWERING, NAME, SAMPLE, startAsking } from './asking-server.ts'
import { childOf, consumersOf, listing, said, serveAll, startRaw, tool } from './support.ts'

const CLIENTS = ['client 2.x, legacy', 'client 2.x, 2026-07-28'] as const
const PAIRINGS = CLIENTS.flatMap((kind) => (['legacy', 'modern', 'sse'] as const).map((era) => [kind, era] as const))

describe.each(PAIRINGS)('from a %s to a %s server', (kind, era) => {
  const isModern = kind.includes('2026')

  async function pair(options: object = ANSWERING) {
    const upstream = await startAsking(era)
    const { url } = await serveAll({ up: { mcp: upstream.url } })
    return { upstream, client: await connect(kind, { url }, options) }
  }

  test('elicitation and sampling reach the client, in a call and in a read', async () => {
    const { client, upstream } = await pair()
    client.setRequestHandler('elicitation/create', () => NAME)
    client.setRequestHandler('sampling/createMessage', () => SAMPLE)
    expect(textOf(await client.callTool({ name: 'ask' }))).toBe(ANSWERED)
    expect((await client.readResource({ uri: 'zoo://diary' })).contents).toEqual([
      { uri: 'zoo://diary', text: '{"name":"Ana"}' },
    ])
    expect(upstream.seen.finished).toBe(2)
  })

  test('a client that cannot answer gets an error that says so', async () => {
    const { client } = await pair({})
    expect(await client.callTool({ name: 'ask' }).then(textOf, String)).toMatch(/elicitation/)
  })

  test('progress arrives, and the log messages of the level asked for', async () => {
    const { client } = await pair()
    const heard: unknown[] = []
    client.setNotificationHandler('notifications/message', ({ params }) => void heard.push(params.data))
    if (!isModern) await client.setLoggingLevel('warning')
    await client.callTool(
      { name: 'work', _meta: isModern ? { [reserved('logLevel')]: 'warning' } : {} },
      { onprogress: ({ progress }) => heard.push(progress) },
    )
    expect(heard).toEqual([1, 'step 1', 2, 3, 4])
  })

  test('a cancellation reaches the server', async () => {
    const { client, upstream } = await pair()
    const controller = new AbortController()
    const calling = client.callTool({ name: 'wait' }, { signal: controller.signal }).catch(() => {})
    await expect.poll(() => upstream.seen.started).toBe(1)
    controller.abort()
    await calling
    await expect.poll(() => upstream.seen.cancelled).toBe(1)
  })

  test('an update of a resource reaches its subscriber', async () => {
    const { client, upstream } = await pair()
    const updated: string[] = []
    client.setNotificationHandler('notifications/resources/updated', ({ params }) => void updated.push(params.uri))
    await (isModern
      ? client.listen({ resourceSubscriptions: ['zoo://diary'] })
      : client.subscribeResource({ uri: 'zoo://diary' }))
    await expect
      .poll(() => {
        for (const uri of ['zoo://other', 'zoo://diary']) upstream.notify.resourceUpdated(uri)
        return [...new Set(updated)]
      })
      .toEqual(['zoo://diary'])
  })
})

const canAnswer = { [reserved('clientCapabilities')]: { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} } }
const call = (name: string, rest = {}) => modern(1, 'tools/call', { name, ...rest }, canAnswer)

test("a parked call waits past its timeout, is its own caller's, and is carried out once", async () => {
  const upstream = await startAsking('legacy')
  const { as } = await serveAll({ up: { mcp: upstream.url, timeout: '2s' } }, {}, consumersOf('all'))
  const send = (key: string, message: ReturnType<typeof call>) => as(key).post(message, mirroring(message))
  const answering = ({ result }: { result: { inputRequests: object; requestState: string } }, answer: object) =>
    call('ask', {
      requestState: result.requestState,
      inputResponses: { [Object.keys(result.inputRequests)[0] as string]: answer },
    })
  const first = await send('ana', call('ask'))
  await sleep(2200)
  expect((await send('ben', answering(first, NAME))).error.code).toBe(-32602)
  const last = answering(await send('ana', answering(first, NAME)), SAMPLE)
  expect(textOf((await send('ana', last)).result)).toBe(ANSWERED)
  expect(textOf((await send('ana', last)).result)).toContain('no longer waiting')
  expect(upstream.seen.finished).toBe(1)
})

test('progress keeps a call alive past its timeout', async () => {
  const raw = await startRaw({
    ...listing(tool('slow')),
    'tools/call': ({ _meta }, { response, id }) => {
      const send = (message: object) => response.write(`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`)
      let progress = 0
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      const timer = setInterval(
        () =>
          send(
            ++progress < 25
              ? { method: 'notifications/progress', params: { ..._meta, progress } }
              : { id, result: said('Done.') },
          ),
        100,
      )
      response.on('close', () => clearInterval(timer))
      return undefined
    },
  })
  const client = await connect('client 2.x, legacy', await serveAll({ up: { mcp: raw.mcp, timeout: '2s' } }))
  expect(textOf(await client.callTool({ name: 'slow' }, { onprogress: () => {} }))).toBe('Done.')
})

test("an older server's demand for a visit becomes a stateless client's question", async () => {
  const elicitations = [{ mode: 'url', elicitationId: 'e', url: 'https://zoo.example/pay', message: 'Pay.' }]
  const raw = await startRaw({
    ...listing(tool('buy')),
    'tools/call': (_, { response, id }) =>
      raw.sent('tools/call').length > 1
        ? said('Bought.')
        : void write(
            response,
            json({ jsonrpc: '2.0', id, error: { code: -32042, message: 'Pay first.', data: { elicitations } } }),
          ),
  })
  const client = await connect('client 2.x, 2026-07-28', await serveAll({ up: { mcp: raw.mcp } }), {
    capabilities: { elicitation: { url: {} } },
  })
  const asked: unknown[] = []
  client.setRequestHandler('elicitation/create', ({ params }) => ({ action: asked.push(params) ? 'accept' : 'cancel' }))
  expect([textOf(await client.callTool({ name: 'buy' })), asked]).toEqual([
    'Bought.',
    [{ mode: 'url', url: 'https://zoo.example/pay', message: 'Pay.' }],
  ])
})

test("a shared child's messages are relayed only while one caller alone has calls in flight", async () => {
  const { url, as } = await serveAll({ up: { mcp: childOf().mcp, sessions: { shared: true } } }, {}, consumersOf('all'))
  const heard: string[] = []
  const [ana, ben] = await Promise.all(
    ['ana', 'ben'].map(async (key) => {
      const client = await connect('client 2.x, legacy', { url, headers: { 'x-api-key': key } })
      client.setNotificationHandler(
        'notifications/message',
        ({ params }) => void heard.push(`${key} heard ${params.data}`),
      )
      return client
    }),
  )
  await ana?.callTool({ name: 'log', arguments: { text: 'alone' } })
  const holding = ben?.callTool({ name: 'hold' })
  await expect.poll(() => as('ben').text('held')).toBe('1')
  await ana?.callTool({ name: 'log', arguments: { text: 'together' } })
  await holding
  expect(heard).toEqual(['ana heard alone'])
})

test("a child is never given a caller's roots, which it would take for folders to open", async () => {
  const { mcp } = await serveAll({ up: { mcp: childOf().mcp } })
  expect(textOf((await mcp.post(call('roots'), mirroring(call('roots')))).result)).toContain('"error"')
})
