import fc from 'fast-check'
import { remember } from '../../src/base/lazy.ts'
import { type JsonObject, stringOf } from '../../src/json/value.ts'

/** These are valid base64 too, and safe in a path or a header. */
const PLAIN_TEXTS = ['abcd', 'ABCD', '1234', 'Ab12']
const matching = new Map<string, string[]>()

function drawn(pattern: string, size: fc.Size): string[] {
  try {
    // A lookaround cannot be generated from; the texts are tested against the whole pattern afterwards.
    const plain = pattern.replace(/\(\?<?[!=](?:\\.|\[.*?\]|\([^()]*\)|[^()])*\)|\\b/g, '')
    return fc.sample(fc.stringMatching(new RegExp(`^(?:${plain})$`, 'u'), { size }), { seed: 1, numRuns: 30 })
  } catch {
    return []
  }
}

/** A string that fits the schema's length and pattern, if one is found. */
export function sampleText(schema: JsonObject, variant: number): string | undefined {
  const { minLength = 0, maxLength = Infinity } = schema as Record<string, number>
  const length = Math.min(maxLength, Math.max(4, Math.ceil(minLength / 4) * 4))
  const plain = PLAIN_TEXTS.map((text) => text.padEnd(length, text).slice(0, length))
  const pattern = stringOf(schema.pattern)
  if (pattern === undefined) return plain[variant % plain.length]
  const fitting = remember(matching, `${minLength} ${maxLength} ${pattern}`, () => {
    const expression = new RegExp(pattern, 'u')
    const fits = (text: string): boolean =>
      text.length >= minLength && text.length <= maxLength && expression.test(text)
    for (const size of [undefined, 'xsmall', 'small', 'medium'] as const) {
      const texts = (size ? drawn(pattern, size) : plain).map((text) => text.padEnd(minLength, 'a')).filter(fits)
      if (texts.length > 0) return texts.sort((a, b) => oddness(a) - oddness(b))
    }
    return []
  })
  return fitting[variant % fitting.length]
}

function oddness(text: string): number {
  return (text === '' ? 100 : 0) + (text.match(/[^!-~]/g)?.length ?? 0) + (/(^|\/)\.*(\/|$)/.test(text) ? 0.5 : 0)
}
