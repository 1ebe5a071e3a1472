import fc from 'fast-check'
import { parse } from 'lossless-json'
import { expect, test } from 'vitest'
import { scanJson } from './scan.ts'
import { parseJson, parseNumber, printJson } from './value.ts'

const read = (text: string) => parseJson(Buffer.from(text), 128)

test.each([
  '9007199254740993',
  '[-9223372036854775809,1.00000000000000000001,1e400,0.1]',
  '{"é":"12345678901234567890 \\" 12345678901234567890","id":12345678901234567890}',
  '{"__proto__":{"id":12345678901234567890},"constructor":12345678901234567890}',
  '{"__proto__":12345678901234567890}',
])('%s is printed as it was written', (text) => {
  expect(printJson(read(text))).toBe(text)
})

test.each([
  '{12345678901234567890:1}',
  '[012345678901234567890]',
  '[12345678901234567890,]',
  '[12345678901234567890.]',
])('%s is refused, in the words of JSON.parse', (text) => {
  const reason = (() => {
    try {
      return JSON.parse(text)
    } catch (error) {
      return (error as Error).message
    }
  })()
  expect(() => read(text)).toThrow(`Not valid JSON: ${reason}`)
})

test('any JSON is read as an independent exact parser reads it', () => {
  const { json } = fc.letrec<{ json: string }>((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/),
      fc.oneof(fc.string({ unit: 'grapheme' }), fc.string(), fc.boolean()).map((value) => JSON.stringify(value)),
      fc.array(tie('json')).map((items) => `[ ${items.join(', ')}]`),
      fc.array(tie('json')).map((items) => `{${items.map((item, index) => `"k${index}e":${item}`)}\n}`),
    ),
  }))
  const agrees = (text: string) => void expect(read(text)).toStrictEqual(parse(text, undefined, { parseNumber }))
  fc.assert(fc.property(json, agrees), { seed: 1, numRuns: 500 })
})

test('a scan copies JSON without its white space, escaped or not, at any length', () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', '\\', ' ', '#', ']', '[', 'é', '\n', 'a', '🐦') })
  const value = fc.oneof(fc.jsonValue(), awkward, fc.dictionary(awkward, fc.array(awkward)))
  const copies = (one: unknown, times: number) => {
    const many = times === 1 ? one : Array(times).fill(one)
    const bytes = Buffer.from(JSON.stringify(many, undefined, 1))
    expect(`${scanJson(bytes, 128).compact}`).toBe(JSON.stringify(many))
    expect(`"${scanJson(bytes, 128).escaped}"`).toBe(JSON.stringify(JSON.stringify(many)))
  }
  fc.assert(fc.property(value, fc.constantFrom(1, 1, 500), copies), { seed: 1, numRuns: 500 })
})

test('numbers as large as the placeholders for long ones stay themselves', () => {
  const text = '{"2":[1e+200,2e200,1e+300],"1":12345678901234567890}'
  expect(printJson(read(text))).toBe('{"1":12345678901234567890,"2":[1e+200,2e200,1e+300]}')
})

test('a dense list of huge exponents is refused, and as many long integers are not', () => {
  expect(() => read(`[${Array(100_001).fill('1e400')}]`)).toThrow('too many numbers')
  expect(read(`[${Array(100_001).fill('9007199254740993')}]`)).toHaveLength(100_001)
})
