import { remember } from '../../../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject, objectOf } from '../../../../json/value.ts'
import type { Compile } from './collections.ts'
import type { Effort } from './effort.ts'
import type { Check, Violation } from './violation.ts'

/** Trying this many in turn is as quick as looking one up. */
const FEW = 3
const MOST_KEPT = 8

export type Resolve = (schema: unknown) => JsonObject

/** Finds the alternative that a value is likely to fit. */
type Guess = (value: unknown, effort: Effort) => Check | undefined

function listedValues(schema: JsonObject): unknown[] {
  return 'const' in schema ? [schema.const] : arrayOf(schema.enum)
}

/** Holds `null` under a key that several alternatives share, and that therefore tells nothing. */
function note<Key>(owners: Map<Key, Check | null>, key: Key, check: Check): void {
  owners.set(key, (owners.get(key) ?? check) === check && owners.get(key) !== null ? check : null)
}

/** Goes by a listed value, a tag such as `kind: owl`, or a property that one alternative alone has. */
function compileGuess(schemas: unknown[], checks: Check[], resolve: Resolve): Guess {
  const byValue = new Map<unknown, Check | null>()
  const byName = new Map<string, Check | null>()
  const byTag = new Map<string, Map<unknown, Check | null>>()
  for (const [index, check] of checks.entries()) {
    const schema = resolve(schemas[index])
    for (const value of listedValues(schema)) note(byValue, value, check)
    for (const name of arrayOf(schema.required)) note(byName, String(name), check)
    for (const [name, property] of Object.entries(objectOf(schema.properties))) {
      note(byName, name, check)
      for (const tag of listedValues(resolve(property))) {
        const owners = remember(byTag, name, () => new Map())
        note(owners, tag, check)
      }
    }
  }
  return (value, effort) => {
    if (!isObject(value)) return byValue.get(value) ?? undefined
    for (const key of effort.keysOf(value)) {
      const owner = byTag.get(key)?.get(value[key]) ?? byName.get(key)
      if (owner) return owner
    }
    return undefined
  }
}

/** Where all alternatives fail, those that got furthest into the value are the likeliest to be meant. */
export function anyOfCheck(schemas: unknown[], compile: Compile, resolve: Resolve): Check {
  const checks = schemas.map(compile)
  const guess = checks.length > FEW ? compileGuess(schemas, checks, resolve) : undefined
  return (value, effort) => {
    const likely = guess?.(value, effort)
    const first = likely?.(value, effort)
    if (likely && !first) return undefined
    let furthest: Violation[] | undefined = first && [first]
    let depth = first?.depth ?? -1
    for (const check of checks) {
      if (check === likely) continue
      const found = check(value, effort)
      if (!found) return undefined
      effort.spend(1)
      if (found.depth > depth) [furthest, depth] = [[found], found.depth]
      else if (found.depth === depth && furthest && furthest.length < MOST_KEPT) furthest.push(found)
    }
    return { depth, alternatives: furthest ?? [] }
  }
}
