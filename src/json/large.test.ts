import fc from 'fast-check'
import { expect, test } from 'vitest'
import { forAll } from '../../test/properties/support.ts'
import { PARSING_STEP, parseJsonInSteps } from './large.ts'
import { parseJson, printJson } from './value.ts'

const LONG = `"${'é\\\\\\",]}'.repeat(PARSING_STEP / 16)}"`
const space = fc.constantFrom('', ' \n')
const key = fc.constantFrom('"a"', '"b:"', '"1"', '"__proto__"', '"\\"é"')

const { text } = fc.letrec<{ text: string }>((tie) => {
  const spaced = fc.tuple(space, tie('text'), space).map((parts) => parts.join(''))
  return {
    text: fc.oneof(
      { maxDepth: 4, depthSize: 'xlarge' },
      fc.constantFrom(LONG, LONG, '12345678901234567891', 'null', '""'),
      fc.array(spaced, { maxLength: 4 }).map((items) => `[${items}]`),
      fc.array(fc.tuple(key, spaced), { maxLength: 4 }).map((members) => `{${members.map((one) => one.join(' :'))}}`),
    ),
  }
})

test('JSON that is parsed in steps is the same as if parsed at once', async () => {
  let pauses = 0
  await forAll(text, async (json) => {
    const value = await parseJsonInSteps(Buffer.from(json), 128, async () => void pauses++)
    expect(printJson(value) === printJson(parseJson(Buffer.from(json), 128))).toBe(true)
  })
  expect(pauses).toBeGreaterThan(200)
})

test('a fault is worded as it is for small JSON', async () => {
  await expect(parseJsonInSteps(Buffer.from(`[${LONG},${LONG},]`), 128, async () => {})).rejects.toThrow(
    'Not valid JSON',
  )
})
