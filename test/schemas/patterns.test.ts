import { expect, test } from 'vitest'
import { serveValue } from '../documents/support.ts'
import { json } from '../support/backend.ts'
import { listOf, text } from '../support/openapi.ts'

test.each([
  ['needless escapes', '^a\\_\\-\\:$', 'a_-:', 'a'],
  ['a dash after a class', '^[\\w-.]+$', 'a-b.c', 'a b'],
  ["Python's groups and anchors", '\\A(?P<year>\\d{,4})\\Z', '2027', '20270'],
  ['POSIX classes', '^[[:alpha:][:digit:]-]+$', 'a-1', 'a:1'],
  ["Java's classes", '^\\p{Alnum}\\pL$', '1é', 'é1'],
  ['octal and braced escapes', '^[^\\000-\\037]\\x{e9}$', 'aé', '\té'],
  ['literal braces', '^{id}$', '{id}', 'id'],
  ['the slashes of a literal', '/[a-z]+/', 'abc', '123'],
  ["a YAML block's line break", '^a$\n', 'a', 'b'],
  ['Unicode spaces', '^a\\sb\\S$', 'a\u00a0b😀', 'a b\u00a0'],
  ['brackets inside a class', '^[(?[&]+$', '(?[&', 'a'],
])('a pattern with %s keeps its meaning', async (_, pattern, right, wrong) => {
  const { input, isTaken, sendValue } = await serveValue({ ...text, pattern })
  expect([right, wrong].map((one) => new RegExp(input.pattern, 'u').test(one))).toEqual([true, false])
  expect(await isTaken(right)).toBe(true)
  expect(await sendValue(wrong)).toContain('must match pattern')
})

test.each([
  '(?i)^a$',
  '(?i:a)',
  '/^a$/i',
  '^a++$',
  '^[a-z&&[^b]]$',
  '^[]a]$',
  '^a{1-9}$',
  "'^a$'",
  '(?<n>a)|(?<n>b)',
  '(a',
])('the pattern %s, which has no sure equivalent, is left to the backend', async (pattern) => {
  const { input, isTaken } = await serveValue({ ...text, pattern })
  expect(input).toEqual(text)
  expect(await isTaken('anything')).toBe(true)
})

// A backtracking engine would take longer than the universe has lasted over each of these.
const NEAR_MISS = `${'a'.repeat(5000)}!`

test.each([
  ['nested repeats', { ...text, pattern: '^(a+)+$' }, NEAR_MISS, false],
  ['a lookahead', { ...text, pattern: '^(?=(a+)+$)' }, NEAR_MISS, true],
  ['a back reference', { ...text, pattern: '^(a*)*\\1$' }, NEAR_MISS, true],
  [
    'property names',
    { patternProperties: { '^(a|a)*$': text }, additionalProperties: false },
    { [NEAR_MISS]: '' },
    false,
  ],
  [
    'more text than is worth matching',
    listOf({ ...text, pattern: '(a|aa){1,400}$' }),
    Array(400).fill(NEAR_MISS),
    true,
  ],
])('neither an argument nor a reply stalls on %s', async (_, schema, value, isLeftToBackend) => {
  const { isTaken, backend, client } = await serveValue(schema, {}, '3.1.0')
  expect(await isTaken(value)).toBe(isLeftToBackend)
  backend.reply = json({ value })
  expect((await client.callTool({ name: 'probe', arguments: { requestBody: {} } })).structuredContent).toEqual({
    value,
  })
})
