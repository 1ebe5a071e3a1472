import { describe, expect, test, vi } from 'vitest'
import { auditIn } from '../rules/shop.ts'
import { json, type Reply, startBackend, write } from '../support/backend.ts'
import { clientOf, envelopeOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, holderOf, QUIET, type Setup, serveZoo, startGateway } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { documentOf, gives, int, param, shape, takes } from '../support/openapi.ts'
import { run as runCli } from '../support/process.ts'

const document = documentOf({
  'GET /birds': { operationId: 'list', parameters: [param('query page', int)], ...gives(shape({ total: int })) },
  'POST /birds': { operationId: 'add', ...takes({ type: 'object' }) },
  'DELETE /birds/{id}': { operationId: 'remove', parameters: [param('path id', int)] },
})

async function serve({ server, ...setup }: Setup = {}) {
  const served = await serveZoo({ document, server: { code: 'write', ...server }, ...setup })
  const run = async (code: string, mcp = served.mcp) => (await mcp.call('run_code', { code })).result
  const failure = async (code: string, mcp = served.mcp) => {
    const result = await run(code, mcp)
    expect(result.isError, textOf(result)).toBe(true)
    return envelopeOf(result)
  }
  const routes = () => served.backend.requests.map(({ method, url }) => `${method} ${url}`)
  return { ...served, run, failure, routes }
}

test.each(OFFICIAL_CLIENTS)('%s pages and adds up in one call', async (kind) => {
  const { url, routes } = await serve({ server: { code: 'read' }, reply: json([{ mass: 7 }, { mass: 100 }]) })
  const client = await connect(kind, { url })
  const { tools } = await client.listTools()
  expect(tools.slice(0, 3).map(({ name, annotations }) => [name, annotations?.readOnlyHint])).toEqual([
    ['describe_tool', true],
    ['run_code', true],
    ['read_result', true],
  ])
  const code = `let sum: number = 0
    for (const page of [1, 2]) for (const bird of await tools.list({ page })) sum += bird.mass
    console.log('pages', 2, { é: [1n] })
    return { sum }`
  expect(textOf(await client.callTool({ name: 'run_code', arguments: { code } }))).toBe(
    '{"sum":214}\nLogged:\npages 2 {"é":[1]}',
  )
  expect(routes()).toEqual(['GET /birds?page=1', 'GET /birds?page=2'])
})

test('the command line runs a script, and does not shorten its result', async () => {
  const openapi = scratch().write('zoo.json', document)
  const { url } = await startBackend(json({ total: 3 }))
  const code = JSON.stringify({ code: 'return "x".repeat(50_000) + (await tools.list()).total' })
  const { stdout } = await runCli(['call', openapi, 'run_code', code, '--code', 'read', '--base-url', url])
  expect(stdout).toBe(`"${'x'.repeat(50_000)}3"\n`)
})

test('code is read as models write it', async () => {
  const { run } = await serve()
  const cases = {
    'interface B { n: number }\nconst b = { n: 1 } as B\nreturn new Set<number>([b.n])': '[1]',
    '```ts\nreturn 1\n```': '1',
    'return new Map([["a", 1]]) // done': '{"a":1}',
    'await new Promise((resolve) => setTimeout(resolve, 5)); return "새"': '"새"',
    'const one = tools.nope(), two = tools.list(); await two; return one.catch(() => 2)': '2',
    'let n = 0\ndo { if (n++) return n } while (n)': '2',
    'const one = 1':
      'The script returned undefined. It is the body of a function: await each call, and end with "return".',
  }
  for (const [code, text] of Object.entries(cases)) expect(textOf(await run(code))).toBe(text)
})

test('a script that is one function, or ends by calling one, gives its value', async () => {
  const { run } = await serve()
  for (const code of [
    'async function main() {\n  return 1\n}\n\nmain(); // go',
    'const main = async (): Promise<number> => { return `${1}`.length }\nawait main()',
    '// Count.\n(async () => { return 1 })()',
    'let n = 0; (() => { n++ })(); (async () => n)()',
    'async () => {\n  return 1\n};',
    'const one = () => { return 1 }, n =\none()\nreturn n',
  ])
    expect(textOf(await run(code)), code).toBe('1')
})

test('a script that returns nothing says what it wrote, so that it is not run again', async () => {
  const { run } = await serve()
  expect(textOf(await run('for (const id of [1, 2]) await tools.remove({ id })'))).toContain('2 writes went through')
})

test('a script can decode text and copy a value', async () => {
  const { run } = await serve()
  const code = `return [new TextDecoder().decode(Uint8Array.fromBase64('7IOI')), structuredClone({ id: 9007199254740993 })]`
  expect(textOf(await run(code))).toBe('["새",{"id":9007199254740993}]')
})

test('a script sees nothing of the gateway, nor of an earlier run', async () => {
  const { run, failure } = await serve()
  await run('globalThis.left = 1; Array.prototype.left = 1')
  const code = 'return [typeof left, typeof [].left, typeof process, typeof require, typeof fetch]'
  expect(envelopeOf(await run(code))).toEqual(Array(5).fill('undefined'))
  expect((await failure('await import("node:fs")')).error).toContain('could not load module')
  expect((await failure('await tools.run_code({ code: "" })')).error).toContain('Unknown tool "run_code"')
})

test('integers past 2^53 stay exact in answers, literals, arguments and results', async () => {
  const { run, failure, routes, backend } = await serve({ reply: json('{"id":9007199254740993,"mass":1.5}') })
  const code = `const bird = await tools.list()
    await tools.remove({ id: bird.id + 2n })
    await tools.add({ requestBody: { ...bird, mate: 12345678901234567891, tag: "9007199254740993" } })
    return [bird.id === 9007199254740993, JSON.parse(JSON.stringify(bird))]`
  expect(textOf(await run(code))).toBe('[true,{"id":9007199254740993,"mass":1.5}]')
  expect(routes()[1]).toBe('DELETE /birds/9007199254740995')
  expect(backend.requests[2]?.text).toBe(
    '{"id":9007199254740993,"mass":1.5,"mate":12345678901234567891,"tag":"9007199254740993"}',
  )
  expect((await failure('await tools.remove({ id: Number(9007199254740993) })')).error).toContain('Use a BigInt')
  expect((await failure('await tools.add({ requestBody: { mass: 0 / 0 } })')).error).toContain('"mass" is NaN')
  expect(routes()).toHaveLength(3)
})

describe('a call in a script', () => {
  test('throws a failure with its status and data, which raw gives instead', async () => {
    const { run, failure } = await serve({ reply: json({ why: 'closed' }, 503) })
    const caught = await run('try { await tools.list() } catch (e) { return [e.status, e.data] }')
    expect(envelopeOf(caught)).toEqual([503, { why: 'closed' }])
    expect(envelopeOf(await run('return tools.list.raw()'))).toMatchObject({ status: 503, data: { why: 'closed' } })
    expect(await failure('\nawait tools.list()')).toMatchObject({
      error: 'Line 2: ToolError: list: The backend answered 503 Service Unavailable.',
      status: 503,
      data: { why: 'closed' },
    })
  })

  test("is never shortened, but is cut by the operator's select", async () => {
    const server = { max_result_size: 1000, tools: { list: { select: 'birds' } } }
    const { run, failure, backend } = await serve({ server, reply: json({ birds: Array(5000).fill('x'), pin: 1 }) })
    expect(envelopeOf(await run('return (await tools.list()).length'))).toBe(5000)
    backend.reply = { body: 'not JSON' }
    expect((await failure('return tools.list()')).error).toContain('configured select failed')
  })

  test('throws for a stream that was cut, unless it is raw', async () => {
    const reply: Reply = (response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n')
    const { run, failure } = await serve({ api: { timeout: '500ms' }, reply })
    expect((await failure('return tools.list()')).error).toContain('timeout')
    expect(envelopeOf(await run('return tools.list.raw()')).data).toContain('data: 1')
  })

  test('gives bytes as base64', async () => {
    const { run } = await serve({ reply: { headers: { 'content-type': 'image/png' }, body: Buffer.of(0, 255) } })
    expect(envelopeOf(await run('return tools.list()'))).toEqual({ mimeType: 'image/png', base64: 'AP8=' })
  })

  test('does not write back the mask of a secret', async () => {
    const secret = 'sk-0123456789abcdefghij'
    const { failure, routes } = await serve({ api: { headers: { 'x-api-key': secret } }, reply: json({ secret }) })
    expect((await failure('await tools.add({ requestBody: await tools.list() })')).error).toContain('write it back')
    expect(routes()).toEqual(['GET /birds'])
  })

  test('is made though nothing awaits it, and its failure is not lost', async () => {
    const { run, failure, routes, backend } = await serve()
    const code = '[1, 2].forEach(async (id) => { await tools.list(); await tools.remove({ id }) }); return 1'
    expect([textOf(await run(code)), routes().length]).toEqual(['1', 4])
    backend.reply = json({}, 500)
    expect((await failure(code)).status).toBe(500)
    const overtaken = `(async () => { throw new Error('first') })()
      for (let n = 0; n < 20; n++) { await tools.list.raw(); try { await (async () => { throw n })() } catch {} }`
    expect((await failure(overtaken)).error).toContain('first')
  })

  test('waits its turn behind eight others', async () => {
    let [open, most] = [0, 0]
    const reply: Reply = (response) => {
      most = Math.max(most, ++open)
      setTimeout(() => write(response, json(open--)), 20)
    }
    const { run } = await serve({ reply })
    const code = 'return (await Promise.all(Array.from({ length: 40 }, () => tools.list()))).length'
    expect([textOf(await run(code)), most > 1 && most <= 8]).toEqual(['40', true])
  })
})

describe('rights', () => {
  test('under code: read nothing is written', async () => {
    const { failure, routes } = await serve({ server: { code: 'read' } })
    expect(await failure('await tools.remove({ id: 1 })')).toEqual({
      error: expect.stringContaining('code: read'),
      writes: [],
    })
    expect(routes()).toEqual([])
  })

  test('a read-only subscriber gets a read-only run_code under code: write', async () => {
    const consumers = { ann: holderOf('ann', { zoo: { read_only: true } }), bob: holderOf('bob') }
    const { run, failure, as, routes } = await serve({ consumers })
    const [ann, bob] = [as(bearer('ann')), as(bearer('bob'))]
    const hintOf = async (mcp: typeof ann) =>
      (await mcp.list()).find(({ name }: { name: string }) => name === 'run_code')?.annotations.readOnlyHint
    expect([await hintOf(ann), await hintOf(bob)]).toEqual([true, false])
    expect(textOf(await run('await tools.list(); return 1', ann))).toBe('1')
    expect((await failure('await tools.remove({ id: 1 })', ann)).error).toContain('subscription is read-only')
    expect(routes()).toEqual(['GET /birds'])
  })

  test('scopes and rate limits hold for each call', async () => {
    const tools = { remove: { scopes: ['admin'] }, list: { rate_limit: '1/hour' } }
    const { run, failure, as, routes } = await serve({ server: { tools }, consumers: { ann: holderOf('ann') } })
    const ann = as(bearer('ann'))
    expect((await failure('await tools.remove({ id: 1 })', ann)).error).toContain('scopes: admin')
    const code = 'await tools.list(); return tools.list().catch((e) => e.retryAfterSeconds > 0)'
    expect([textOf(await run(code, ann)), routes()]).toEqual(['true', ['GET /birds']])
  })

  test.each([
    ['the key', { consumers: { ann: holderOf('other') } }, 'not valid'],
    ['the scope', { consumers: { ann: holderOf('ann') } }, 'scopes: admin'],
    ['writing', { servers: { zoo: { code: 'read' } } }, 'taken away'],
    ['scripts', { servers: { zoo: {} } }, 'taken away'],
  ])('a reload that takes away %s stops the next call', async (_, edit, words) => {
    const files = scratch()
    const backend = await startBackend()
    const config = {
      ...QUIET,
      apis: { zoo: { openapi: files.write('zoo.json', document), base_url: backend.url } },
      servers: { zoo: { code: 'write', tools: { remove: { scopes: ['admin'] } } } },
      consumers: { ann: holderOf('ann', { zoo: { scopes: ['admin'] } }) },
    }
    const { gateway, origin } = await startGateway(files.write('ferrule.json', config))
    backend.reply = async (response) => {
      files.write('ferrule.json', { ...config, ...edit })
      await gateway.reload()
      write(response, json({}))
    }
    const code = 'for (const id of [1, 2]) await tools.remove({ id })'
    const { result } = await clientOf(`${origin}/zoo/mcp`, bearer('ann')).call('run_code', { code })
    expect(envelopeOf(result)).toMatchObject({
      error: expect.stringContaining(words),
      writes: [{ arguments: { id: 1 } }],
    })
    expect(backend.requests).toHaveLength(1)
  })
})

describe('rules', () => {
  test('hold for each call, and the audit names the script as its parent', async () => {
    const audit = { path: scratch().folder }
    const rules = [{ tools: ['remove'], when: 'args.id > 1', deny: 'Not that one.' }]
    const { failure, gateway, routes } = await serve({ server: { rules }, audit })
    expect((await failure('for (const id of [1, "2"]) await tools.remove({ id })')).error).toContain('Not that one.')
    await gateway.close()
    const lines = auditIn(audit.path)
    const { id } = lines.find(({ tool }) => tool === 'run_code')
    expect(
      lines
        .filter(({ parent }) => parent === id)
        .map(({ outcome }) => outcome)
        .slice(-2),
    ).toEqual(['ok', 'denied'])
    expect(routes()).toEqual(['DELETE /birds/1'])
  })

  test.each([['caller'], ['operator']] as const)(
    'that need approval by the %s stop it, though it catches',
    async (approve) => {
      const admin = approve === 'operator' ? { port: 0 } : undefined
      const { failure, routes } = await serve({ server: { rules: [{ tools: ['add'], approve }] }, admin })
      const code = `await tools.remove({ id: 1 })
      await tools.add({ requestBody: {} }).catch(() => {})
      await tools.remove({ id: 2 })`
      const report = await failure(code)
      expect(report).toMatchObject({
        error: expect.stringMatching(/stopped at add.*approv/s),
        writes: [{ tool: 'remove' }],
      })
      expect([report.failedWrites, routes()]).toEqual([undefined, ['DELETE /birds/1']])
    },
  )
})

test('a client that asks for progress is told of each call, on stdio too', async () => {
  const { openapi, backend } = await serve()
  const client = await connect('client 2.x, 2026-07-28', {
    args: ['serve', openapi, '--stdio', '--base-url', backend.url, '--code', 'read'],
  })
  const told: unknown[] = []
  const code =
    'console.log("hello"); await tools.list(); await tools.list(); await new Promise((go) => setTimeout(go, 50))'
  const result = await client.callTool(
    { name: 'run_code', arguments: { code } },
    { onprogress: (update) => told.push(update) },
  )
  expect([told, textOf(result)]).toEqual([
    [1, 2].map((progress) => ({ progress, message: 'list' })),
    expect.stringContaining('hello'),
  ])
})

describe('a script that stops', () => {
  test('names its line', async () => {
    const { failure } = await serve()
    const cases = {
      'type A = {\n  a: 1\n}\nconst a = null\nreturn a.b': /^Line 5: TypeError/,
      'await 1\nconst = 2': /^Line 2: SyntaxError/,
      'let a\n\nlet a': /^Line 3: SyntaxError/,
      '\nawait tools.lsit()': /^Line 2: .*Did you mean "?list/,
      '\n\nawait tools.remove({})': /^Line 3: .*Invalid arguments/,
      'await tools.remove(7)': /^Line 1: .*one object/,
      'return [tools.list()]': /promise is not data/,
      'await new Promise(() => {})': /nothing can settle/,
      'throw { code: 7 }': /threw {"code":7}/,
    }
    for (const [code, error] of Object.entries(cases)) expect((await failure(code)).error).toMatch(error)
  })

  test('waits for the writes under way, lists them, and sends no more', async () => {
    const reply: Reply = (response, { url }) =>
      url === '/birds/0' ? write(response, json({}, 409)) : setTimeout(() => write(response, json({})), 300)
    const { failure, routes } = await serve({ reply })
    const { writes, failedWrites } = await failure(
      'await Promise.all(Array.from({ length: 50 }, (_, id) => tools.remove({ id })))',
    )
    expect(failedWrites).toMatchObject([{ tool: 'remove', arguments: { id: 0 }, status: 409 }])
    expect(writes[0]).toEqual({ tool: 'remove', arguments: { id: 1 }, status: 200 })
    expect([writes.length, routes().length]).toEqual([7, 8])
  })

  test('at its timeout says that a write may have been done', async () => {
    const { failure, run, backend } = await serve({ limits: { scripts: { timeout: '3s' } } })
    await run('')
    backend.reply = () => {}
    expect(await failure('await tools.remove({ id: 1 })')).toMatchObject({
      error: expect.stringContaining('limits.scripts.timeout'),
      failedWrites: [{ error: expect.stringContaining('may have taken effect') }],
    })
  })

  test('because its call is cancelled makes no more calls', async () => {
    const { mcp, run, routes } = await serve({ reply: () => {} })
    const running = run('for (;;) await tools.list().catch(() => {})')
    await vi.waitFor(() => expect(routes()).toHaveLength(1), 10_000)
    await mcp.post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } })
    await running
    expect([textOf(await run('return 1')), routes().length]).toEqual(['1', 1])
  })
})

describe('limits', () => {
  test.each([
    ['for (;;) {}', 'max_cpu_time', { max_cpu_time: '300ms' }],
    ['for (;;) try { await new Promise((go) => { for (;;); }) } catch {}', 'max_cpu_time', { max_cpu_time: '300ms' }],
    ['/(a+)+$/.test("a".repeat(60) + "b")', 'max_cpu_time', { max_cpu_time: '300ms' }],
    ['Array.prototype.includes.call({ length: 2 ** 50 }, 1)', 'max_cpu_time', { max_cpu_time: '300ms' }],
    ['const all = []; for (let n = 0; n < 100; n++) all.push(new Uint8Array(1e7))', 'max_memory', {}],
    ['return "x".repeat(2 ** 30).length', 'max_memory', {}],
    ['const all = []; for (;;) all.push({ all })', 'max_memory', { max_memory: '4MiB' }],
    ['const down = (n) => down(n + 1) + 1; down(0)', 'limit on the stack', {}],
    ['await Promise.all(Array.from({ length: 10_000 }, () => tools.list()))', 'max_calls', {}],
    ['for (;;) await tools.list().catch(() => {})', 'max_calls', { max_calls: 5 }],
    ['return "x".repeat(5e6)', 'max_output_size', {}],
    ['await tools.add({ requestBody: { x: "x".repeat(5e6) } })', 'max_output_size', {}],
  ])('%s ends at %s', async (code, limit, scripts) => {
    const { run, failure, routes } = await serve({ limits: { scripts } })
    expect(await failure(`await tools.remove({ id: 1 });\n${code}`)).toMatchObject({
      error: expect.stringContaining(limit),
      writes: [{ tool: 'remove' }],
    })
    expect([routes().length <= 5, textOf(await run('return 1'))]).toEqual([true, '1'])
  })

  test('an endless log is cut', async () => {
    const { run } = await serve()
    const text = textOf(await run('for (let n = 0; n < 20_000; n++) console.log(n); return 1'))
    expect([text.length < 17_000, text.endsWith('16000 characters.)')]).toEqual([true, true])
  })

  test("of a flood of scripts most are refused, and another caller's still runs", async () => {
    const held: (() => void)[] = []
    const consumers = { ann: holderOf('ann'), bob: holderOf('bob') }
    const reply: Reply = (response) => held.push(() => write(response, json(1)))
    const { run, as } = await serve({ consumers, reply, limits: { scripts: { max_running: 4 } } })
    const ended: string[] = []
    const flood = Array.from({ length: 100 }, async () =>
      ended.push(textOf(await run('return tools.list()', as(bearer('ann'))))),
    )
    await vi.waitFor(() => expect([held.length, ended.length]).toEqual([3, 97]), 15_000)
    expect(ended.filter((text) => text.includes('limits.scripts.max_running'))).toHaveLength(97)
    expect(textOf(await run('return 2', as(bearer('bob'))))).toBe('2')
    for (const release of held) release()
    await Promise.all(flood)
    expect(ended.slice(97)).toEqual(['1', '1', '1'])
  })
})
