import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compileSelect } from '../select/index.ts'
import { isObject, parseJson, parseNumber, printJson } from '../value.ts'
import { shorten } from './index.ts'

const selectsIn = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map((match) => match[1] as string)
const birds = (count: number) => Array.from({ length: count }, (_, id) => ({ id, name: 'owl', nest: { tree: 'oak' } }))

/** What is missing from each value that was cut, outermost first. Fails unless all that was kept is unchanged. */
function remainders(whole: unknown, kept: unknown): unknown[] {
  if (typeof whole === 'string' && typeof kept === 'string') {
    expect([...kept]).toEqual([...whole].slice(0, [...kept].length))
    return kept === whole ? [] : [whole.slice(kept.length)]
  }
  if (Array.isArray(whole) && Array.isArray(kept)) {
    const inner = kept.flatMap((item, index) => remainders(whole[index], item))
    return kept.length < whole.length ? [whole.slice(kept.length), ...inner] : inner
  }
  if (isObject(whole) && isObject(kept)) {
    const missing = Object.entries(whole).filter(([key]) => !Object.hasOwn(kept, key))
    const inner = Object.keys(kept).flatMap((key) => remainders(whole[key], kept[key]))
    return missing.length > 0 ? [Object.fromEntries(missing), ...inner] : inner
  }
  expect(printJson(kept)).toBe(printJson(whole))
  return []
}

function expectHonest(whole: unknown, limit: number) {
  const { data, omitted } = shorten(whole, limit)
  const json = printJson(data)
  expect(json.length).toBeLessThanOrEqual(limit)
  expect(omitted.length).toBeLessThanOrEqual(600)
  const missing = remainders(whole, parseJson(Buffer.from(json), 2000)).map((part) => printJson(part))
  const [rests = '', fewer = ''] = omitted.split(' To fit more')
  const selected = selectsIn(rests).map((select) => printJson(compileSelect(select)(whole)))
  expect(selected).not.toEqual([])
  expect(missing).toEqual(expect.arrayContaining(selected))
  expect(selected.length + Number(/; (\d+) more value/.exec(omitted)?.[1] ?? 0)).toBe(missing.length)
  for (const select of selectsIn(fewer)) expect(compileSelect(select)(whole)).not.toEqual([])
  return json
}

test.each([
  {
    name: 'a list keeps whole items',
    whole: birds(5),
    limit: 100,
    data: birds(2),
    omitted:
      'Shown: the first 2 of 5 items. For the rest, call again with select `[2:]`. To fit more, pick fields, as in `[*].{id: id, name: name}`.',
  },
  {
    name: 'a cursor after a list survives',
    whole: { 'all ids': [...Array(50).keys()], next: 'abc' },
    limit: 36,
    data: { 'all ids': [0, 1, 2, 3, 4], next: 'abc' },
    omitted: 'Shown: the first 5 of 50 items in "all ids". For the rest, call again with select `"all ids"[5:]`.',
  },
  {
    name: 'a surrogate pair stays whole',
    whole: '😀'.repeat(10),
    limit: 7,
    data: '😀😀',
    omitted: 'Shown: the first 2 of 10 characters. For the rest, call again with select `[2:]`.',
  },
  {
    name: 'two long members share the room',
    whole: { a: 'x'.repeat(99), b: 'y'.repeat(99) },
    limit: 25,
    data: { a: 'xxxxx', b: 'yyyyy' },
    omitted:
      'Shown: the first 5 of 99 characters in b, and the first 5 of 99 characters in a. For the rest, call again with select `b[5:]`, then `a[5:]`.',
  },
  {
    name: 'a number is never cut',
    whole: parseNumber('9'.repeat(50)),
    limit: 20,
    data: null,
    omitted: 'The value was left out. To read it, call again with select `to_string(@)`.',
  },
])('$name', ({ whole, limit, data, omitted }) => {
  expect(shorten(whole, limit)).toEqual({ data, omitted })
})

test('after a select, the advice extends it', () => {
  expect(shorten([1, 2, 3, 4], 5, 'extend').omitted).toContain('add to your select `| [2:]`')
})

const TEXT = 'a "quoted" line 😀\n'.repeat(20_000)
const nested = (depth: number, key: string) =>
  Array.from({ length: depth }).reduce((inner) => ({ [key]: [inner] }), TEXT)

test.each([
  ['a huge string', TEXT],
  ['a huge list', { total: 20_000, birds: birds(20_000) }],
  ['one huge item', [{ id: 1, body: TEXT, done: true }, ...birds(3)]],
  ['many keys', Object.fromEntries(birds(50_000).map((bird) => [`bird ${bird.id}`, bird]))],
  ['many huge members', Object.fromEntries([...'abcdefgh'].map((key) => [key, TEXT]))],
  ['a long key', { ['k'.repeat(5000)]: TEXT }],
  ['nesting', nested(10, 'children')],
])('%s fills most of the room', (_, whole) => {
  expect(expectHonest(whole, 40_000).length).toBeGreaterThan(30_000)
})

test.each([
  { depth: 63, key: 'k'.repeat(64), least: 39_000 },
  { depth: 1000, key: 'a', least: 1000 },
])('past a path too long to name, the select leads further down ($depth levels)', ({ depth, key, least }) => {
  const whole = nested(depth, key)
  const { data, omitted } = shorten(whole, 40_000)
  expect(printJson(data).length).toBeGreaterThan(least)
  expect(printJson(data).length).toBeLessThanOrEqual(40_000)
  expect(omitted.length).toBeLessThanOrEqual(600)
  const inner = printJson(compileSelect(selectsIn(omitted).join())(whole))
  expect(inner).toContain(printJson(TEXT))
  expect(inner.length).toBeLessThan(printJson(whole).length)
})

test('any JSON is cut within the limit, and the selects give exactly what is missing', () => {
  const key = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 12 }),
    // Once JSON.parse in Node 24.16 has seen a key of one backslash, it misreads other escaped keys as that one.
    fc.constantFrom('__proto__', 'let', 'a', '`', '"', '\\x', '7'),
  )
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(
        fc.constantFrom(null, true, 1.5, '\ud800'),
        fc.bigInt().map((integer) => parseNumber(String(integer))),
        fc.string({ unit: 'binary', maxLength: 60, size: 'max' }),
      ),
      fc.array(tie('value'), { maxLength: 6 }),
      fc.array(fc.tuple(key, tie('value')), { maxLength: 6 }).map(Object.fromEntries),
    ),
  }))
  const container = value.filter((whole) => (Array.isArray(whole) || isObject(whole)) && printJson(whole).length > 2)
  const property = fc.property(container, fc.integer({ min: 0, max: 999 }), (whole, share) => {
    expectHonest(whole, 2 + Math.floor(((printJson(whole).length - 2) * share) / 1000))
  })
  fc.assert(property, { seed: 5, numRuns: 2000 })
})
