import { type HttpRequest, percentEncode, type Supplied, withQuery } from '../../../base/http.ts'
import { isObject, type JsonObject } from '../../../json/value.ts'
import type { Serialization } from '../document/operation.ts'
import type { CheckRoute } from '../route-guard.ts'
import type { Flattener } from '../schema/flatten.ts'
import type { Effort } from '../schema/validation/effort.ts'
import { defaultAccept } from './accept.ts'
import { isWildcard } from './argument.ts'
import { contentWriter } from './body.ts'
import { compilePlace } from './parameters.ts'
import { compilePath } from './path.ts'
import { compileNameGuard, pairsIn, refuseMethodOverride } from './reserved.ts'
import type { Signature } from './signature.ts'
import { checkParameter } from './size.ts'
import { joinPairs, toPairs } from './style.ts'

/** Writes a request's path, query and headers. `undeclared` comes with an unchecked call alone, and goes in the query. */
export type WriteHead = (args: JsonObject, effort: Effort, undeclared?: JsonObject) => HttpRequest

const REPEATED: Serialization = { style: 'form', explode: true, allowReserved: false }
const BRACKETED: Serialization = { ...REPEATED, style: 'deepObject' }

function undeclaredQuery(values: JsonObject): string {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    toPairs(name, value, isObject(value) ? BRACKETED : REPEATED, percentEncode, percentEncode),
  )
  return joinPairs(pairs, '&')
}

export function compileHead(
  { operation, parameters }: Signature,
  flattener: Flattener,
  { supplied, checkRoute }: { supplied: Supplied; checkRoute?: CheckRoute },
): WriteHead {
  const toPath = compilePath(operation, parameters)
  const places = parameters.flatMap((argument) => {
    const place = compilePlace(argument, supplied)
    return place ? [{ key: argument.key, place }] : []
  })
  const contents = parameters.flatMap(({ key, parameter: { content } }) =>
    content ? [{ key, write: contentWriter(content, flattener) }] : [],
  )
  const pathKeys = parameters.filter(({ parameter }) => parameter.in === 'path').map(({ key }) => key)
  const accept = defaultAccept(operation)
  const isOpen = isWildcard(operation.path)
  const guardName = compileNameGuard(operation.path, supplied)
  const declaredNames = new Set(
    parameters.filter((one) => one.parameter.in === 'query').map((one) => one.parameter.name),
  )

  function withContents(args: JsonObject): JsonObject {
    const values = { ...args }
    for (const { key, write } of contents) if (Object.hasOwn(args, key)) values[key] = write(args[key])
    return values
  }

  /** The query is read back as it is written, since an object's keys become names too. */
  function guardQuery(query: string): void {
    for (const [name, value] of pairsIn(query)) if (!declaredNames.has(name)) guardName(name, value)
  }

  return (args, effort, undeclared) => {
    for (const { key, parameter } of parameters) {
      if (!Object.hasOwn(args, key)) continue
      checkParameter(args[key], key, effort)
      if (undeclared) refuseMethodOverride(parameter.name)
    }
    const values = contents.length > 0 ? withContents(args) : args
    const path = toPath(values, undeclared !== undefined)
    checkRoute?.(
      path,
      pathKeys.some((key) => (args[key] ?? '') === ''),
    )
    const request: HttpRequest = { method: operation.method, path, headers: { accept }, body: undefined }
    for (const { key, place } of places) if (Object.hasOwn(values, key)) place(request, values[key])
    if (undeclared) {
      checkParameter(undeclared, 'The query', effort)
      request.path = withQuery(request.path, undeclaredQuery(undeclared))
    }
    if (undeclared || isOpen) guardQuery(request.path.slice(path.length + 1))
    return request
  }
}
