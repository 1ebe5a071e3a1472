import { unescape as percentDecode } from 'node:querystring'
import { percentEncode } from '../base/http.ts'
import { type JsonObject, ownValue } from '../base/json.ts'

/** A JSON pointer (RFC 6901) as people read it. */
export function toPointer(path: readonly string[]): string {
  return `#${path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')}`
}

/** A JSON pointer as the fragment of a `$ref`. */
export function toReference(path: readonly string[]): string {
  return `#${toPointer(path).slice(1).split('/').map(percentEncode).join('/')}`
}

/** What a fragment points to. Documents often leave out the percent-encoding that it should have. */
export function atPointer(root: unknown, pointer: string): unknown {
  let node = root
  for (const token of pointer.split('/').slice(1)) {
    if (typeof node !== 'object' || node === null) return undefined
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~')
    node = ownValue(node as JsonObject, percentDecode(key)) ?? ownValue(node as JsonObject, key)
  }
  return node
}
