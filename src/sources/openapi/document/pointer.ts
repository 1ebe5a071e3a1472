import { unescape as percentDecode } from 'node:querystring'
import { percentEncode } from '../../../base/http.ts'
import { type JsonObject, ownValue } from '../../../json/value.ts'

/** A JSON pointer (RFC 6901) as people read it. */
export function toPointer(path: readonly string[]): string {
  return `#${path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')}`
}

/** A JSON pointer as the fragment of a `$ref`. */
export function toReference(path: readonly string[]): string {
  return `#${toPointer(path).slice(1).split('/').map(percentEncode).join('/')}`
}

export function unescapeToken(token: string): string {
  return token.replaceAll('~1', '/').replaceAll('~0', '~')
}

export function splitReference(reference: string): [url: string, fragment: string] {
  const hash = reference.indexOf('#')
  return hash < 0 ? [reference, ''] : [reference.slice(0, hash), reference.slice(hash + 1)]
}

/** Documents often leave out the percent-encoding that a fragment should have. */
function childOf(node: unknown, token: string): unknown {
  if (typeof node !== 'object' || node === null) return undefined
  if (!/[%~]/.test(token)) return ownValue(node as JsonObject, token)
  const child = (text: string): unknown => ownValue(node as JsonObject, unescapeToken(text))
  return child(percentDecode(token)) ?? child(token)
}

/** What a fragment points to. Where a node lacks the next key, `follow` may lead to one that has it. */
export function atPointer(root: unknown, pointer: string, follow?: (node: unknown) => unknown): unknown {
  const tokens = pointer === '/' ? [] : pointer.split('/').slice(1)
  return tokens.reduce((node, token) => childOf(node, token) ?? childOf(follow?.(node), token), root)
}
