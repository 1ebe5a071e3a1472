import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { json, startBackend } from '../support/backend.ts'
import { clientOf, envelopeOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, holderOf, QUIET, type Setup, serveZoo, startGateway } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { documentOf, gives, int, listOf, shape, text } from '../support/openapi.ts'

type Mcp = ReturnType<typeof clientOf>

const document = documentOf({
  'GET /birds': { operationId: 'list', ...gives(shape({ birds: listOf(shape({ id: int, name: text })) }, 'birds')) },
  'POST /birds': { operationId: 'add' },
})
const birds = Array.from({ length: 1000 }, (_, id) => ({ id, name: `Bird ${id} é `.repeat(10) }))
const FLOCK = json({ birds, total: 1000 })

const serve = ({ server, ...setup }: Setup = {}) =>
  serveZoo({ document, reply: FLOCK, server: { discovery: 'search', ...server }, ...setup })
const idIn = (result: unknown) => /read_result with id "(\w+)"/.exec(envelopeOf(result).note)?.[1]
const read = async (mcp: Mcp, id: unknown, select?: string) => (await mcp.call('read_result', { id, select })).result
const keep = async (mcp: Mcp) => idIn((await mcp.call('call_read_tool', { name: 'list' })).result)
const isKept = async (mcp: Mcp, id: unknown) => !(await read(mcp, id, 'total')).isError

test.each([
  ['call_read_tool', { name: 'list' }],
  ['call_write_tool', { name: 'add' }],
  ['call_write_tool', { name: 'add', select: '{birds: birds, total: total}' }],
  ['add', {}],
  ['run_code', { code: 'return tools.add()' }],
])('a long result of %s %j is shortened, and its notes lead to all the rest', async (tool, args) => {
  const { mcp, backend } = await serve({ server: { code: 'write' } })
  const { result } = await mcp.call(tool, args)
  let { note, data } = envelopeOf(result)
  expect([textOf(result).length <= 40_000, data.total, result.isError]).toEqual([true, 1000, undefined])
  const seen = [...data.birds]
  for (let select = ''; note; seen.push(...data)) {
    select += /select `(.*?)`/.exec(note)?.[1]
    ;({ note, data } = envelopeOf(await read(mcp, idIn(result), select)))
  }
  expect([seen, backend.requests.length]).toEqual([birds, 1])
})

describe('a long result', () => {
  test('stays within the limit though its headers are long', async () => {
    const link = `<https://zoo.example/birds?cursor=${'x'.repeat(6000)}>; rel="next"`
    const { mcp } = await serve({ reply: json({ birds }, 200, { link }) })
    const { result } = await mcp.call('call_read_tool', { name: 'list' })
    expect([textOf(result).length <= 40_000, envelopeOf(result).headers.link]).toEqual([true, link])
  })

  test('is left whole just under the limit', async () => {
    const { mcp } = await serve({ reply: json({ text: 'x'.repeat(39_500) }) })
    expect(envelopeOf((await mcp.call('call_read_tool', { name: 'list' })).result)).not.toHaveProperty('note')
    expect((await mcp.call('list')).result.structuredContent.text).toHaveLength(39_500)
  })

  test.each([
    [json(`{"pad":"${'x'.repeat(2e6)}","id":12345678901234567891}`), 'id', '12345678901234567891'],
    [json({ birds, why: 'closed' }, 503), 'why', '"closed"'],
    [{ headers: { 'content-type': 'text/plain' }, body: `${'x'.repeat(50_000)}end` }, '[50000:]', '"end"'],
    [{ headers: { 'content-type': 'image/png' }, body: Buffer.alloc(50_000, 255) }, 'base64[:4]', '"////"'],
  ])('is kept exactly, whatever its kind (%#)', async (reply, select, data) => {
    const { mcp } = await serve({ reply })
    const { result } = await mcp.call('call_write_tool', { name: 'add' })
    expect([result.content.length, textOf(result).length <= 40_000]).toEqual([1, true])
    expect(textOf(await read(mcp, idIn(result), select))).toContain(`"data":${data}}`)
  })

  test("is kept without what the operator's select hides", async () => {
    const { mcp } = await serve({ server: { tools: { list: { select: '{birds: birds}' } } } })
    expect(envelopeOf(await read(mcp, await keep(mcp), 'keys(@)')).data).toEqual(['birds'])
  })
})

describe('in list mode', () => {
  test('results are whole unless the config sets max_result_size', async () => {
    const { mcp } = await serve({ server: { discovery: 'list' } })
    expect([await mcp.names(), (await mcp.call('list')).result.structuredContent.birds]).toEqual([
      ['list', 'add'],
      birds,
    ])
  })

  test.each(OFFICIAL_CLIENTS)('%s takes a shortened result of a tool with an output schema', async (kind) => {
    for (const output_schema of ['auto', 'strict'] as const) {
      const { url, mcp } = await serve({ api: { output_schema }, server: { discovery: 'list', max_result_size: 2000 } })
      const client = await connect(kind, { url })
      await client.listTools()
      const result = await client.callTool({ name: 'list', arguments: {} })
      const isStrict = output_schema === 'strict'
      expect([result.isError ?? false, result.structuredContent]).toEqual([
        isStrict,
        isStrict ? undefined : { _http: envelopeOf(result) },
      ])
      expect(await isKept(mcp, idIn(result))).toBe(true)
    }
  })
})

describe('a kept result', () => {
  const consumers = { ann: holderOf('ann'), bob: holderOf('bob') }

  test("is its caller's alone, and an anonymous caller of a public server has none", async () => {
    const { as, mcp } = await serve({ consumers, server: { public: true } })
    const id = await keep(as(bearer('ann')))
    expect(await Promise.all([as(bearer('ann')), as(bearer('bob')), mcp].map((one) => isKept(one, id)))).toEqual([
      true,
      false,
      false,
    ])
    const noteOf = async (via: string, name: string) => envelopeOf((await mcp.call(via, { name })).result).note
    expect(await noteOf('call_read_tool', 'list')).toContain('call again with select')
    expect(await noteOf('call_write_tool', 'add')).not.toMatch(/again|read_result/)
  })

  test('lasts ten minutes', async () => {
    const { mcp } = await serve()
    vi.useFakeTimers({ toFake: ['setTimeout'], shouldAdvanceTime: true })
    onTestFinished(() => void vi.useRealTimers())
    const id = await keep(mcp)
    vi.advanceTimersByTime(9 * 60_000)
    expect(await isKept(mcp, id)).toBe(true)
    vi.advanceTimersByTime(60_000)
    expect(textOf(await read(mcp, id))).toContain('10 minutes')
  })

  test("makes room for its caller's newer ones, and not for another's flood", async () => {
    const { as } = await serve({ consumers, limits: { max_kept_size: '4MB' } })
    const [ann, bob] = [as(bearer('ann')), as(bearer('bob'))]
    const [anns, bobs] = [await keep(ann), []] as [unknown, unknown[]]
    for (let count = 0; count < 30; count += 1) bobs.push(await keep(bob))
    expect([await isKept(ann, anns), await isKept(bob, bobs[0]), await isKept(bob, bobs[29])]).toEqual([
      true,
      false,
      true,
    ])
  })

  test.each([
    [{ tools: { list: { description: 'New.' } } }, true],
    [{ tools: { list: { scopes: ['admin'] } } }, false],
    [{ tools: { list: { select: 'total' } } }, false],
    [{ rules: [{ tools: ['list'], deny: true }] }, false],
    [{ apis: { zoo: { exclude: ['list'] } } }, false],
  ])('after a reload to %j can be read: %s', async (edit, isReadable) => {
    const files = scratch()
    const apis = { zoo: { openapi: files.write('zoo.json', document), base_url: (await startBackend(FLOCK)).url } }
    const configWith = (rest = {}) =>
      files.write('ferrule.json', {
        ...QUIET,
        apis,
        consumers,
        servers: { zoo: { discovery: 'search', code: 'read', ...rest } },
      })
    const { gateway, origin } = await startGateway(configWith())
    const ann = clientOf(`${origin}/zoo/mcp`, bearer('ann'))
    const ids = [await keep(ann), idIn((await ann.call('run_code', { code: 'return tools.list()' })).result)]
    configWith(edit)
    await gateway.reload()
    expect(await Promise.all(ids.map((id) => isKept(ann, id)))).toEqual([isReadable, isReadable])
  })
})
