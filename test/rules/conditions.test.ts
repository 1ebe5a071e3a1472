import { expect, test } from 'vitest'
import { textOf } from '../support/client.ts'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, takes } from '../support/openapi.ts'

const ANY = documentOf({ 'POST /things': { operationId: 'add', tags: ['shop'], ...takes({ type: 'object' }) } })

/** `b` stands for the body. */
async function verdict(condition: string, body: object | string) {
  const when = condition.replace(/\bb(?=[.[ ]|$)/g, 'args.requestBody')
  const { mcp, backend } = await serveZoo({ document: ANY, server: { rules: [{ tools: ['add'], when, deny: true }] } })
  const { result } = await mcp.call('add', `{"requestBody":${typeof body === 'string' ? body : JSON.stringify(body)}}`)
  if (backend.requests.length > 0) return 'sent'
  return /denies this call/.test(textOf(result)) ? 'denied' : textOf(result)
}

test.each([
  ['b.n > 100', { n: 100 }, 'sent'],
  ['b.n > 100', { n: 100.5 }, 'denied'],
  ['b.n > 100', '{"n":1e3}', 'denied'],
  ['b.n == 9007199254740993', '{"n":9007199254740993}', 'denied'],
  ['b.n == 9007199254740993', '{"n":9007199254740992}', 'sent'],
  ['b.n * 2 > 100 && b.n + 0.5 < 60', { n: 50.5 }, 'denied'],
  ['b.n == 1.0 && 1 - (2 - 3) == 2 && -b.n < 0', { n: 1 }, 'denied'],
  ['has(b.n) && b.n > 100', {}, 'sent'],
  ['b.s != null && b.s in ["a", "b\\n"]', { s: 'b\n' }, 'denied'],
  ['b.l.exists(x, x.n > 1) ? b.l.all(x, "n" in x) : false', { l: [{ n: 1 }, { n: 2 }] }, 'denied'],
  ['b.o == {"a": [1, 2]} && size(b.o) == 1', { o: { a: [1, 2] } }, 'denied'],
  ['b.o.exists(k, k.startsWith("x"))', { o: { constructor: 1, xy: 2 } }, 'denied'],
  ['has(b.constructor)', {}, 'sent'],
  ['type(b.s) == string && b.s == "auto"', { s: 5 }, 'sent'],
  ['b.s.matches(r"(?i)^prod-\\d+$") && matches(b.s, "7")', { s: 'PROD-7' }, 'denied'],
  ['b.s.matches("^(a+)+$")', { s: `${'a'.repeat(5000)}!` }, 'sent'],
  ['timestamp(b.t) == timestamp("2030-01-01T01:00:00+01:00")', { t: '2030-01-01T00:00:00Z' }, 'denied'],
  ['tool.method == "POST" && "shop" in tool.tags && !tool.read_only && caller.email == ""', {}, 'denied'],
])('%s on %j is %s', async (condition, body, wanted) => expect(await verdict(condition, body)).toBe(wanted))

test.each([
  ['b.n > 100', {}, 'reads "n", which is missing'],
  ['b.n > 100', { n: '500' }, 'not of the type'],
  ['b.n > 100', '{"n":100.00000000000000000001}', 'more digits'],
  ['b.n == 7', { n: '7' }, 'different types'],
  ['b.s == "prod"', { s: ['prod'] }, 'different types'],
  ['b.force == true', { force: 1 }, 'different types'],
  ['7 in b.ids', { ids: [1, '7'] }, 'different types'],
  ['has(b.n) && b.n > 100', { N: 500 }, 'spelt in another way'],
  ['has(b.kind)', { '\u212aind': 1 }, 'spelt in another way'],
  ['has(b.o.n)', { o: '{"n":1}' }, 'no object'],
  ['b.n', { n: 1 }, 'neither true nor false'],
  ['b.n > 100', { n: 1, N: 500 }, 'could be taken for'],
  ['b.o.n > 100', { o: { n: 1 }, 'o[n]': 500 }, 'could be taken for'],
  ['b.n > 100', '{"n":500,"\\u006e":1}', 'same key twice'],
  ['b.l.exists(x, b.l.exists(y, y > x))', { l: Array(2000).fill(1) }, 'too large'],
  ['int(b.s) > 1', { s: 'hunter2' }, /^(?!.*hunter2).*cannot be evaluated/],
])('%s is refused, case %#', async (condition, body, why) => expect(await verdict(condition, body)).toMatch(why))
