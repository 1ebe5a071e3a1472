import fc from 'fast-check'

/** The same cases every time. To search further, set `FC_SEED` and `FC_RUNS`. */
export function forAll<T>(arbitrary: fc.Arbitrary<T>, holds: (value: T) => Promise<void>, runs = 200) {
  const { FC_SEED = 1, FC_RUNS = runs } = process.env
  return fc.assert(fc.asyncProperty(arbitrary, holds), { seed: Number(FC_SEED), numRuns: Number(FC_RUNS) })
}

const SYNTAX = [...'./\\?#&=;:@%,"\' \r\n\0é😀\ud800', '..', '//', '%2e', '%2F', '\r\nx-admin: 1', 'http://', '{id}']

/** Text that is rich in what URLs, headers and JSON give a meaning to. */
export const awkwardText = fc.oneof(
  fc.string(),
  fc.string({ unit: fc.constantFrom(...SYNTAX, 'a', 'admin'), minLength: 1, maxLength: 5 }),
)

const OBJECT_KEYS = ['__proto__', 'constructor', 'prototype', 'toString', 'valueOf', 'toJSON', 'hasOwnProperty']
/** Some JSON libraries take an object with one of these keys for a value of their own. */
const MARKER_KEYS = ['isLosslessNumber', 'text', 'value', 'rawJSON', 'length', 'then']

export const awkwardKey = fc.constantFrom(...OBJECT_KEYS, ...MARKER_KEYS, '', 'a', 'b')

/** `Object.fromEntries` keeps `__proto__` as an own key. */
export const objectOf = <T>(key: fc.Arbitrary<string>, value: fc.Arbitrary<T>, minLength = 0) =>
  fc.array(fc.tuple(key, value), { minLength, maxLength: 4 }).map((entries) => Object.fromEntries(entries))

export const awkwardJson: fc.Arbitrary<unknown> = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(awkwardText, fc.integer(), fc.constantFrom(null, true, false, 0.5)),
    fc.array(tie('value'), { maxLength: 3 }),
    objectOf(awkwardKey, tie('value')),
  ),
})).value

/** A message or an answer that holds it is read by another parser. */
export const LONG_NUMBER = '12345678901234567891'
