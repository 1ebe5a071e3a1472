import { FerruleError } from '../base/error.ts'
import { mapValues } from '../json/value.ts'

/** Errors show `usage` and never the pair, which may hold a secret. */
function pairs(given: string[], separator: string, usage: string): Record<string, string> {
  const entries = given.map((pair) => {
    const at = pair.indexOf(separator)
    if (at < 1) throw new FerruleError('invalid_usage', `Expected ${usage}.`)
    return [pair.slice(0, at).trim(), pair.slice(at + 1)]
  })
  const record = Object.fromEntries(entries)
  if (Object.keys(record).length === entries.length) return record
  throw new FerruleError('invalid_usage', `A name is given twice in ${usage}.`)
}

/** The values of a flag such as `--header`, by their names in lower case. */
export function headerPairs(given: string[] | undefined, flag: string): Record<string, string> {
  const lowered = (given ?? []).map((pair) => pair.replace(/^[^:]*/, (name) => name.toLowerCase()))
  return mapValues(pairs(lowered, ':', `${flag} 'Name: value'`), (value) => value.trim())
}

export function credentialPairs(given: string[] = []): Record<string, string> {
  // The padding of a bare base64 secret would otherwise make the secret a scheme's name, which errors show.
  const unpadded = given.map((pair) => pair.replace(/^([^=]*)=+$/, '$1'))
  return pairs(unpadded, '=', '--credential scheme=value')
}
