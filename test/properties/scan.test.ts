import { AjvJsonSchemaValidator as Validator2 } from '@modelcontextprotocol/client/validators/ajv'
import { AjvJsonSchemaValidator as Validator1 } from '@modelcontextprotocol/sdk/validation/ajv'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { scanJson } from '../../src/json/scan.ts'
import { compileShape } from '../../src/json/shape.ts'
import { loadDescription } from '../../src/sources/openapi/document/description.ts'
import { Schemas } from '../../src/sources/openapi/schema/schemas.ts'
import { documentOf, gives, int, listOf, named, shape, text } from '../support/openapi.ts'
import { forAll } from './support.ts'

/** Keys of every length modulo four, that start alike, that share a hash, or that need escapes. */
const KEYS = [
  '',
  'a',
  'ab',
  'abc',
  'abcd',
  'abcde',
  'abcdefghi',
  'abcdefghj',
  'Aa',
  'BB',
  'é',
  'a"',
  // Once JSON.parse in Node 24.16 has seen a key that ends in a backslash, it misreads the key above as that one.
  'a\\x',
  'a":',
  'constructor',
  '__proto__',
]
const key = fc.constantFrom(...KEYS)
const space = fc.constantFrom('', '', '', '', ' ', '\n      ', '\t\r')
const escaped = (name: string) =>
  `"${name.replace(/./g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`
const PIECES = [
  'a',
  'abcd',
  ' ',
  '#',
  '!',
  ']',
  'é',
  '🐦',
  '\x7f',
  '\\"',
  '\\\\',
  '\\/',
  '\\n',
  '\\b',
  '\\u00e9',
  '\\uD800',
]

const TEXTS = {
  string: fc.array(fc.constantFrom(...PIECES)).map((pieces) => `"${pieces.join('')}"`),
  integer: fc.constantFrom('0', '-0', '7', '-120', '1.0', '1e3', '15E-1', '1.5e+1', '12345678901234567891'),
  number: fc.stringMatching(/^-?(0|[1-9]\d{0,18})(\.\d{1,5})?([eE][+-]?\d{1,2})?$/),
  boolean: fc.constantFrom('true', 'false'),
  null: fc.constant('null'),
}
const spaced = (json: fc.Arbitrary<string>) => fc.tuple(space, json, space).map((parts) => parts.join(''))
const listText = (item: fc.Arbitrary<string>) =>
  fc.tuple(fc.array(spaced(item), { maxLength: 3 }), space).map(([items, gap]) => `[${items}${gap}]`)
const objectText = (textOf: (name: string) => fc.Arbitrary<string>, names: fc.Arbitrary<string[]>) =>
  names
    .chain((all) => {
      const keyText = (name: string) => spaced(fc.constantFrom(...Array(7).fill(JSON.stringify(name)), escaped(name)))
      return fc.tuple(...all.map((name) => fc.tuple(keyText(name), spaced(textOf(name)))))
    })
    .map((members) => `{${members.map((member) => member.join(':'))}}`)

const anyText: fc.Arbitrary<string> = fc.letrec<{ json: string }>((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(...Object.values(TEXTS)),
    listText(tie('json')),
    objectText(() => tie('json'), fc.uniqueArray(key, { maxLength: 3 })),
  ),
})).json

/** A document's schema, with texts that mostly fit it. */
type Case = { schema: object; texts: fc.Arbitrary<string> }
const straying = ({ texts }: Case) => fc.oneof({ arbitrary: texts, weight: 16 }, TEXTS.null, anyText)
const TREE = { Tree: shape({ a: named('Tree'), ab: listOf(named('Tree')), abc: int, abcd: named('Root') }, 'abc') }

const { object: objectCase } = fc.letrec<Record<'any' | 'object', Case>>((tie) => ({
  any: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...Object.entries(TEXTS).map(([type, texts]): Case => ({ schema: { type }, texts }))),
    fc.constant({
      schema: named('Tree'),
      texts: fc.constantFrom('{"a":{"abc":1,"ab":[{"abc":2}]},"abc":3,"abcd":{}}', '{"a":{"abc":1}}'),
    }),
    tie('object'),
    tie('any').map((item) => ({ schema: listOf(item.schema), texts: listText(straying(item)) })),
    fc
      .tuple(tie('any'), tie('any'))
      .map(([a, b]) => ({ schema: { oneOf: [a.schema, b.schema] }, texts: fc.oneof(a.texts, b.texts) })),
  ),
  object: fc
    .tuple(fc.array(fc.tuple(key, tie('any')), { minLength: 1, maxLength: 5 }), fc.nat(2), fc.boolean())
    .map(([entries, required, isMap]) => {
      const members = new Map(entries)
      const names = [...members.keys()]
      const properties = Object.fromEntries(entries.map(([name, { schema }]) => [name, schema]))
      const given = fc.oneof(fc.constant(names), fc.shuffledSubarray(names), fc.uniqueArray(key, { maxLength: 4 }))
      return {
        schema: { ...shape(properties, ...names.slice(0, required)), ...(isMap && { additionalProperties: text }) },
        texts: objectText((name) => straying(members.get(name) ?? { schema: text, texts: TEXTS.string }), given),
      }
    }),
}))

/** The text with a few characters dropped, put in or replaced, or cut short. */
const damaged = (texts: fc.Arbitrary<string>) =>
  fc
    .tuple(
      texts,
      fc.nat(),
      fc.constantFrom(0, 1, 1, 2, 1e6),
      fc.constantFrom('', ...'"\\,:{}[]0-+.eEuxt \n\0\x1f\v\xa0/'),
    )
    .map(([json, place, dropped, added]) => {
      const at = place % (json.length + 1)
      return `${json.slice(0, at)}${added}${json.slice(at + dropped)}`.toWellFormed()
    })

function parsed(json: string) {
  try {
    return { value: JSON.parse(json) }
  } catch {
    return undefined
  }
}

const TOKENS = /"(?:[^"\\]|\\.)*"|[^\s"]+/gs

function expectCopies(json: string, scan: ReturnType<typeof scanJson>) {
  const compact = json.match(TOKENS)?.join('')
  expect(scan.fault ?? [`${scan.compact}`, `"${scan.escaped}"`]).toEqual([compact, JSON.stringify(compact)])
}

test('a scan takes what JSON.parse takes, and copies it token for token', () =>
  forAll(
    fc.oneof(spaced(anyText), damaged(anyText), damaged(damaged(anyText))),
    async (json) => {
      const scan = scanJson(Buffer.from(json), 128)
      if (parsed(json)) expectCopies(json, scan)
      else expect(scan.fault).toBe('syntax')
    },
    5000,
  ))

/** Damage can repeat a key. `JSON.parse` then keeps the last value alone, while a scan checks both. */
const repeatsKey = (json: string, value: unknown) => {
  const colons = (one: string) => one.replace(/"(?:[^"\\]|\\.)*"/gs, '').split(':').length
  return colons(json) !== colons(JSON.stringify(value))
}

test.for(['auto', 'strict'] as const)(
  "its verdict on a shape is that of both clients' validators: %s",
  async (mode) => {
    const verdicts = { fits: 0, shape: 0, syntax: 0 }
    const cases = objectCase.chain(({ schema, texts }) =>
      fc.tuple(fc.constant(schema), fc.array(fc.oneof(texts, texts, damaged(texts)), { minLength: 20, maxLength: 20 })),
    )
    await forAll(
      cases,
      async ([Root, texts]) => {
        const value = documentOf({ 'GET /x': gives(named('Root')) }, { components: { schemas: { ...TREE, Root } } })
        const description = await loadDescription('file:///api.json', async (url) => ({
          url,
          value,
          hasFarReferences: false,
        }))
        const schema = new Schemas(description).outputSchema(description.operations[0], mode)
        const validators = [new Validator1(), new Validator2()].map((one) => one.getValidator(schema))
        const compiled = compileShape(schema)
        for (const json of texts) {
          const scan = scanJson(Buffer.from(json), 128, compiled)
          const read = parsed(json)
          verdicts[scan.fault ?? 'fits'] += 1
          if (!read) expect(scan.fault, json).toBeDefined()
          if (!read || (scan.fault && (repeatsKey(json, read.value) || /e\+?\d{3}/i.test(json)))) continue
          for (const validate of validators)
            expect(scan.fault, json).toBe(validate(read.value).valid ? undefined : 'shape')
          if (!scan.fault) expectCopies(json, scan)
        }
      },
      100,
    )
    expect(Math.min(...Object.values(verdicts))).toBeGreaterThan(100)
  },
)

test('a required key that comes twice does not stand in for another', () => {
  const compiled = compileShape({ properties: { kid: { $ref: '#' } }, required: ['a', 'b'] })
  const scan = scanJson(Buffer.from('{"a":1,"kid":{"a":1,"b":1},"a":1}'), 128, compiled)
  expect(scan).toEqual({ fault: 'shape', path: ['b'], problem: 'is required' })
})

test('a key that differs from the expected one in any one place is not taken for it', () => {
  for (const name of ['a', 'ab', 'abc', 'abcd', 'abcde', 'abcdefghijklm']) {
    const compiled = compileShape({ additionalProperties: { items: { properties: { [name]: int } } } })
    for (let at = 0; at <= name.length; at += 1) {
      const json = JSON.stringify({ all: [{ [name]: 1 }, { [`${name.slice(0, at)}_${name.slice(at + 1)}`]: '' }] })
      expectCopies(json, scanJson(Buffer.from(json), 128, compiled))
    }
  }
})
