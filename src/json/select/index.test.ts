import { type JSONValue, search } from '@jmespath-community/jmespath'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parseJson, printJson } from '../value.ts'
import { compileSelect } from './index.ts'

const select = (expression: string, json: string) =>
  printJson(compileSelect(expression)(parseJson(Buffer.from(json), 128)))
const refusal = (text: string) =>
  expect.objectContaining({
    code: 'invalid_arguments',
    message: expect.stringMatching(new RegExp(`^select.*${text}`, 's')),
  })

const BIRDS = JSON.stringify({
  birds: [
    { name: 'owl', size: 10, tags: ['night', 'hunter'], seen: '2024-05-01', nest: { tree: 'oak' } },
    { name: 'tit', size: 2, tags: [], seen: '2023-01-09', nest: null },
    { name: 'jay', size: 9, tags: ['loud'], seen: '2025-02-03', nest: { tree: 'fir' } },
  ],
  'a-b': ' x,y,z ',
})

describe('agrees with the library', () => {
  test.each([
    'birds[*].nest.tree',
    'birds[].tags[]',
    'birds[-1].name',
    'birds[::-1].name',
    'birds[5:-9:-2].name',
    'birds[1:] | [0].name',
    'birds[0].nest.*',
    "birds[?size > `2` && !(name == 'owl') || tags == `[]`].[name, size]",
    'birds[*].{n: name, double: size * `2`, half: size // `2`, odd: size % `2`, less: -size - `1`}',
    "birds[?contains(tags, 'loud') || starts_with(name, 'o') || ends_with(name, 'it')].name",
    'birds[?nest].name',
    'missing.{a: a}',
    'sort_by(birds, &size)[*].name',
    'min_by(birds, &size).name',
    '[sum(birds[*].size), avg(birds[*].size), max(birds[*].size), min(birds[*].name), avg(`[]`), max(`[]`)]',
    '[abs(`-1.5`), ceil(`1.2`), floor(`-1.2`), `7` / `2`]',
    'map(&length(tags), birds)',
    'group_by(birds, &type(nest))',
    'from_items(zip(keys(birds[0]), values(birds[1])))',
    'merge(birds[0], birds[1].{name: upper(name)}) | items(@)',
    "join('-', reverse(sort(birds[*].name)))",
    '[trim("a-b"), trim_left("a-b"), trim_right("a-b", \'z \'), "a-b"[1:4], "a-b"[::-2], lower(\'É\')]',
    "[split(\"a-b\", ','), split(\"a-b\", ',', `1`), replace(\"a-b\", ',', ';'), replace(\"a-b\", ',', ';', `1`)]",
    "[find_first(\"a-b\", ',', `3`), find_last(\"a-b\", ','), find_first(\"a-b\", '?'), pad_left('7', `3`, '0'), pad_right('7', `2`)]",
    "[not_null(missing, 'x'), to_array('x'), to_number('007'), to_number('x'), to_string(birds[1])]",
    'let $least = birds[1].size in birds[?size > $least].[name, length($.birds)]',
    "birds[*].[size > `5` ? 'big' : 'small']",
    '[`"a\\`b"`, \'it\\\'s `\', `{"a": [1]}`]',
  ])('on %s', (expression) => {
    expect(JSON.parse(select(expression, BIRDS))).toEqual(search(JSON.parse(BIRDS) as JSONValue, expression))
  })
})

test.each([
  ['sort(birds[*].size)', BIRDS, '[2,9,10]'],
  ['max_by(birds, &seen).name', BIRDS, '"jay"'],
  ["birds[?seen >= '2024-01-01'].name", BIRDS, '["owl","jay"]'],
  ['contains(@, `{"a":1}`)', '[{"a":1}]', 'true'],
  ['[length(@), @[1:], reverse(@)]', '"😀ab"', '[3,"ab","ba😀"]'],
  ['sort(@)', '["😀","\uffff"]', '["\uffff","😀"]'],
  ['[constructor, __proto__, toString]', '{}', '[null,null,null]'],
  ['__proto__.a', '{"__proto__":{"a":1}}', '1'],
  ['{__proto__: @}', '{"a":1}', '{"__proto__":{"a":1}}'],
  ['merge(@, @)', '{"__proto__":{"a":1}}', '{"__proto__":{"a":1}}'],
  ['group_by(@, &@)', '["__proto__","constructor"]', '{"__proto__":["__proto__"],"constructor":["constructor"]}'],
  ['type(@)', '{"expref":true}', '"object"'],
  ['[type(@), text, *, !@]', '12345678901234567891', '["number",null,null,false]'],
  ['[@ == `1.5`, @ < `1.5000000000000000001`, @ > `15e-2`]', '1.50000000000000000000', '[true,true,true]'],
  ['sort(@)', '[2e400,-1e400,1e400,1e-400,0]', '[-1e400,0,1e-400,1e400,2e400]'],
  ['[abs(@), -@, floor(@)]', '-9007199254740993', '[9007199254740993,9007199254740993,-9007199254740993]'],
  ['[sum(@), avg(@)]', '[9007199254740991,9007199254740995]', '[18014398509481986,9007199254740993]'],
  ['[@ // `2`, @ * @]', '-9007199254740993', '[-4503599627370497,81129638414606699710187514626049]'],
])('%s of %s', (expression, json, want) => {
  expect(select(expression, json)).toBe(want)
})

test.each([
  ['', 'Example'],
  ['birds[', 'Example'],
  ['birds[?size > 5]', 'A number goes in backticks'],
  ["birds[?name = 'owl']", '=='],
  ["birds[?name == 'owl]", 'not closed'],
  ['birds[?name == `owl`]', 'single quotes'],
  ['.birds[0]', 'not jq'],
  ['birds[*].{name, size}', 'Name each field'],
  ['birds[?a and b]', '&&'],
  ['count(birds)', 'no function count.*length'],
  ['constructor(@)', 'no function'],
  ['length(a, b)', 'given 2 arguments'],
  ['missing && merge()', 'given 0 arguments'],
  ['sort_by(birds, size)', 'must start with &'],
  ['to_array(&a)', 'must not start with &'],
  ['[&a]', 'argument of a function'],
  ['$nope', 'not defined'],
  ['let $a in a', 'let'],
  ['birds[::0]', 'step'],
  ['a.'.repeat(1001), 'longer than'],
])('%s is refused when compiled', (expression, text) => {
  expect(() => compileSelect(expression)).toThrow(refusal(text))
})

const DOUBLED = Array(60).fill('[@,@]').join('|')

test.each([
  ['length(missing)', BIRDS, 'got null'],
  ['sum(birds[*].name)', BIRDS, 'array of string'],
  ['sort_by(birds, &nest.tree)', BIRDS, 'string and null'],
  ['a-b', BIRDS, 'double quotes'],
  ['@ / `0`', '1', 'zero'],
  ['@ / `2`', '9007199254740993', 'not be exact'],
  ['@ + `0.5`', '9007199254740993', 'not be exact'],
  ['ceil(@)', '1.00000000000000000001', 'not be exact'],
  [Array(40).fill('@ * @').join('|'), '9007199254740993', 'not be exact'],
  [DOUBLED, '1', 'times the size'],
  [`${DOUBLED} | to_string(@)`, '1', 'times the size'],
  [`${DOUBLED} | @ == @`, '1', 'too much work'],
  [Array(60).fill('[@,@][]').join('|'), '[1]', 'too much work'],
  [Array(60).fill("join('', [@,@])").join('|'), '"a"', 'too much work'],
  [Array(9).fill("replace(@, 'a', @)").join('|'), '"aaaa"', 'too much work'],
  [Array(60).fill('to_string([@])').join('|'), '"a"', 'too much work'],
  ['pad_left(@, `500000000`)', '"a"', 'too much work'],
  ['map(&map(&map(&@, $), $), $)', JSON.stringify(Array(1000).fill(0)), 'too much work'],
])('%s is refused when it runs', (expression, json, text) => {
  const run = compileSelect(expression)
  expect(() => run(parseJson(Buffer.from(json), 128))).toThrow(refusal(text))
})

test('the deepest expression within the length limit runs', () => {
  expect(select(`${'['.repeat(999)}@${']'.repeat(999)}`, '1')).toHaveLength(1999)
  expect(select(`${'!'.repeat(1999)}@`, '1')).toBe('false')
})

test('large data gets a budget to match', () => {
  const rows = Array.from({ length: 200_000 }, (_, id) => ({ id, name: `bird ${(id * 7919) % 200_000}` }))
  const expression = "sort_by([?contains(name, 'bird')], &name)[*].{id: id, label: name}"
  expect(compileSelect(expression)(rows)).toHaveLength(rows.length)
})

test('large integers behave as the numbers they are', () => {
  const near = (base: bigint) => fc.bigInt({ min: -9n, max: 9n }).map((offset) => base + offset)
  const integer = fc.oneof(near(0n), near(2n ** 53n), near(-(2n ** 63n)), near(10n ** 21n), fc.bigInt())
  const property = fc.property(fc.array(integer, { minLength: 1 }), integer, (ids, pivot) => {
    const run = (expression: string) => select(expression, `[${ids.map((id) => `{"id":${id}}`)}]`)
    const sorted = ids.toSorted((a, b) => Number(a - b))
    expect(run('[*].id')).toBe(`[${ids}]`)
    expect(run(`[?id == \`${pivot}\`].id`)).toBe(`[${ids.filter((id) => id === pivot)}]`)
    expect(run(`[?id > \`${pivot}\`].id`)).toBe(`[${ids.filter((id) => id > pivot)}]`)
    expect(run(`contains([*].id, \`${pivot}\`)`)).toBe(`${ids.includes(pivot)}`)
    expect(run('sort_by(@, &id)[*].id')).toBe(`[${sorted}]`)
    expect(run('[min([*].id), max_by(@, &id).id]')).toBe(`[${sorted[0]},${sorted.at(-1)}]`)
    expect(run('sum([*].id)')).toBe(`${ids.reduce((sum, id) => sum + id)}`)
    expect(run('[0].id | [type(@), to_string(@), to_number(to_string(@))]')).toBe(`["number","${ids[0]}",${ids[0]}]`)
  })
  fc.assert(property, { seed: 5, numRuns: 300 })
})

test('any expression gives JSON or a refusal', () => {
  const pieces =
    "birds name size @ $ $a let in = == < . , : | || && ! & ? * + - / [ ] [] [? [*] { } ( ) 0 -1 `1` 'x' sort_by( length( map("
  const expression = fc.array(fc.constantFrom(...pieces.split(' ')), { maxLength: 7 }).map((parts) => parts.join(' '))
  const property = fc.property(expression, (text) => {
    try {
      JSON.parse(select(text, BIRDS))
    } catch (error) {
      expect(error).toEqual(refusal(''))
    }
  })
  fc.assert(property, { seed: 5, numRuns: 20_000 })
})
