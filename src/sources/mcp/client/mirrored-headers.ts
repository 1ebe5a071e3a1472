// Over HTTP, 2026-07-28 repeats parts of a request in headers, so that proxies can route by them.
import { isToken } from '../../../base/http.ts'
import { ExactNumber, type JsonObject, objectOf, ownValue } from '../../../json/value.ts'

/** An argument whose schema has `x-mcp-header`. */
export interface MirroredArgument {
  header: string
  path: string[]
}

export function encodeHeader(value: string): string {
  const isPlain = /^(?:[!-~](?:[ -~]*[!-~])?)?$/.test(value) && !(value.startsWith('=?base64?') && value.endsWith('?='))
  return isPlain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`
}

export function mirroredArguments(schema: JsonObject, above: string[] = []): MirroredArgument[] {
  return Object.entries(objectOf(schema.properties)).flatMap(([key, property]) => {
    const path = [...above, key]
    const name = objectOf(property)['x-mcp-header']
    const own = typeof name === 'string' && isToken(name) ? [{ header: `mcp-param-${name.toLowerCase()}`, path }] : []
    return [...own, ...mirroredArguments(objectOf(property), path)]
  })
}

/** The text for each header, before encoding. An argument that is absent or null has none. */
export function mirroredValues(mirrored: readonly MirroredArgument[], args: JsonObject): [string, string][] {
  return mirrored.flatMap(({ header, path }) => {
    const value = path.reduce<unknown>((parent, key) => ownValue(objectOf(parent), key), args)
    const isScalar = value instanceof ExactNumber || (value !== undefined && typeof value !== 'object')
    return isScalar ? [[header, String(value)]] : []
  })
}
