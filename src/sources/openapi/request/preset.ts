import { isReadMethod } from '../../../base/http.ts'
import type { JsonObject } from '../../../json/value.ts'
import type { Operation, Parameter } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { leafKeywords, valuesOf } from '../schema/keywords.ts'
import type { Argument } from './argument.ts'

function onlyValueOf(keywords: JsonObject): unknown {
  const values = valuesOf(keywords)
  return keywords.const ?? (values?.length === 1 ? values[0] : undefined)
}

/** Generators write an empty default, or one that the enum lacks, where they mean none. */
function defaultOf(keywords: JsonObject): unknown {
  const { default: value } = keywords
  const isEmpty = value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0)
  return isEmpty || valuesOf(keywords)?.includes(value) === false ? undefined : value
}

/** A plain `version` may be a resource's, unless it opens the path or can have one value alone. */
function isApiVersion({ name, in: location }: Parameter, path: string, hasOneValue: boolean): boolean {
  if (/api[-_.]?version$/i.test(name)) return true
  if (!/^v(er(sion)?)?$/i.test(name)) return false
  return location === 'path' ? new RegExp(`^(/api|/rest)*/v?\\{${name}\\}/`).test(path) : hasOneValue
}

/**
 * The values that required parameters get when an agent leaves them out, by argument. A default must never choose
 * what a write acts on, so there only headers and the API's version have one.
 */
export function presetsOf({ method, path }: Operation, args: Argument[], flattener: Flattener): Map<string, unknown> {
  const presets = new Map<string, unknown>()
  for (const { key, parameter } of args) {
    const schema = parameter.required ? flattener.flatten(parameter.schema) : {}
    if ((schema.default ?? schema.const ?? schema.enum) === undefined) continue
    const keywords = leafKeywords(schema, () => {})
    const only = onlyValueOf(keywords)
    const value = only ?? defaultOf(keywords)
    const isSafe = isReadMethod(method) || parameter.in === 'header' || isApiVersion(parameter, path, only != null)
    if (value != null && isSafe) presets.set(key, value)
  }
  return presets
}
