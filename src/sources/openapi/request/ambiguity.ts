// A rule judges arguments, and a backend reads what they are written as. These checks keep the two the same.

import { baseName, foldCase } from '../../../base/field-names.ts'
import type { HttpRequest } from '../../../base/http.ts'
import { essenceOf, FORM_TYPE } from '../../../base/media-type.ts'
import { isObject, type JsonObject, objectOf, ownValue } from '../../../json/value.ts'
import type { Parameter } from '../document/operation.ts'
import { BODY_ARGUMENT, badArgument, WILDCARD } from './argument.ts'
import type { Signature } from './signature.ts'
import { delimiterOf } from './style.ts'

const BECAUSE = 'since a rule must read it as the backend will'

function checkValue(key: string, value: unknown, parameter: Parameter): void {
  const isJoined =
    typeof value === 'object' && (!parameter.explode || parameter.in === 'path' || parameter.in === 'header')
  const parts = isObject(value) ? Object.entries(value).flat(2) : [value].flat(2)
  for (const text of parts) {
    if (typeof text !== 'string') continue
    if (isJoined && parameter.style !== 'deepObject' && text.includes(delimiterOf(parameter))) {
      throw badArgument(key, `must not hold "${delimiterOf(parameter)}" within an item, ${BECAUSE}`)
    }
    if (parameter.allowReserved && /%[\da-f]{2}/i.test(text)) {
      throw badArgument(key, `must not hold percent-encoded text, ${BECAUSE}`)
    }
    if (parameter.in === 'header' && text !== text.trim()) {
      throw badArgument(key, `must not begin or end with a space, ${BECAUSE}`)
    }
    // Many servers decode a slash before they route, and then tidy the path.
    const isUntidy = parameter.in === 'path' && /[/\\]$|[/\\]{2}|(^|[/\\])\.\.?([/\\]|$)/.test(text)
    const isRooted = parameter.in === 'path' && !parameter.spansSegments && /^[/\\]/.test(text)
    if (parameter !== WILDCARD && (isUntidy || isRooted)) {
      throw badArgument(key, `must not make an empty, "." or ".." path segment, ${BECAUSE}`)
    }
  }
}

/** The members of an exploded object become names of their own, and so could set a field that a rule reads. */
function checkNames(encoded: () => string, fields: [name: string, value: unknown][]): void {
  const objects = fields.filter(([, value]) => isObject(value))
  if (objects.length === 0) return
  const counts = new Map<string, number>()
  for (const name of new URLSearchParams(encoded()).keys()) counts.set(name, (counts.get(name) ?? 0) + 1)
  const values = new Map(fields)
  const names = new Map(fields.map(([name]) => [foldCase(name), name]))
  for (const [owner, object] of objects) {
    for (const key of Object.keys(objectOf(object))) {
      const name = names.get(foldCase(key)) ?? names.get(baseName(key))
      const isLeaked = (counts.get(key) ?? 0) > [values.get(key) ?? []].flat().length
      if (name && name !== owner && isLeaked) throw badArgument(name, `must not be set by another argument, ${BECAUSE}`)
    }
  }
}

/** The arguments in the one spelling that rules see. Throws where the backend could read them in another way. */
export function unambiguousArguments(
  { parameters }: Signature,
  args: JsonObject,
  request: HttpRequest,
  bodyNames: ReadonlySet<string>,
): JsonObject {
  const given = parameters.filter(({ key, parameter }) => Object.hasOwn(args, key) && !parameter.content)
  for (const { key, parameter } of given) checkValue(key, args[key], parameter)
  const inQuery = parameters.filter(({ parameter }) => parameter.in === 'query')
  checkNames(
    () => request.path.replace(/^[^?]*/, ''),
    inQuery.map(({ key, parameter }) => [parameter.name, ownValue(args, key)]),
  )
  if (request.body !== undefined && essenceOf(request.headers['content-type'] ?? '') === FORM_TYPE) {
    const body = objectOf(args[BODY_ARGUMENT])
    const names = new Set([...bodyNames, ...Object.keys(body)])
    checkNames(
      () => String(request.body),
      Array.from(names, (name) => [name, ownValue(body, name)]),
    )
  }
  const rooted = given.filter(
    ({ key, parameter }) => (parameter === WILDCARD || parameter.spansSegments) && String(args[key]).startsWith('/'),
  )
  return rooted.length === 0
    ? args
    : { ...args, ...Object.fromEntries(rooted.map(({ key }) => [key, String(args[key]).slice(1)])) }
}
