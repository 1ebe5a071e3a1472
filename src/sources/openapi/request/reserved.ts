import { unescape as percentDecode } from 'node:querystring'
import type { Supplied } from '../../../base/http.ts'
import { clip } from '../../../base/text.ts'
import { isObject, objectOf } from '../../../json/value.ts'
import type { Effort } from '../schema/validation/effort.ts'
import { BODY_ARGUMENT, badArgument } from './argument.ts'
import type { BodyChoice } from './body-choice.ts'
import { checkParameter } from './size.ts'
import { scalarText } from './style.ts'

/** The names under which frameworks take the method from the request's data, as `fold` writes them. */
const METHOD_OVERRIDE = /^(x?(http)?methodoverride|x(http)?method)$/
/** These are as often ordinary fields, unless a sign comes first, as in `_method`. */
const METHOD_NAME = /^(http)?method$/
const METHOD = /^\s*(get|head|post|put|patch|delete|merge|options)\s*$/i

/** Servers differ in how they read case and punctuation, and many read `name[key]` as `name`. */
function fold(name: string): string {
  return name
    .replace(/(?<=\w)\[.*/s, '')
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, '')
}

/** With `value`, a plain `method` that names one is refused too, as some APIs obey that in a query. */
export function refuseMethodOverride(name: string, value = ''): void {
  if (!/method/i.test(name)) return
  const folded = fold(name)
  const isMethod = METHOD_NAME.test(folded) && (/^[^a-z]/i.test(name) || METHOD.test(value))
  if (isMethod || METHOD_OVERRIDE.test(folded)) {
    throw badArgument(JSON.stringify(clip(name, 80)), 'could change the HTTP method, so it is never sent')
  }
}

/** The names and values of a query or a form. Some servers split at semicolons too. */
export function pairsIn(query: string): [name: string, value: string][] {
  return query.split(/[&;]/).map((pair) => {
    const [name = '', value = ''] = pair.replaceAll('+', ' ').split('=', 2)
    return [percentDecode(name), percentDecode(value)]
  })
}

/** Frameworks look for the method in a form's fields, and some at the top of JSON too. `declared` fields pass. */
export function refuseMethodInBody(
  body: unknown,
  { kind, media }: BodyChoice,
  effort: Effort,
  declared?: ReadonlyMap<string, unknown>,
): void {
  if (isObject(body)) {
    // The keys of an object that has a style become fields of their own.
    const styled = [...media.encoding].filter(([, { serialization }]) => serialization).map(([name]) => body[name])
    for (const object of [body, ...styled])
      for (const name of effort.keysOf(objectOf(object))) if (!declared?.has(name)) refuseMethodOverride(name)
  } else if (kind === 'form' && body !== undefined) {
    checkParameter(body, BODY_ARGUMENT, effort)
    for (const [name] of pairsIn(scalarText(body))) refuseMethodOverride(name)
  }
}

/** Refuses a name that the document does not vouch for, where it stands for one that the gateway or the route sets. */
export function compileNameGuard(template: string, supplied: Supplied): (name: string, value: string) => void {
  const fixed = pairsIn(/\?([^#]*)/.exec(template)?.[1] ?? '').map(([name]) => name)
  const reserved = new Set([...fixed, ...supplied.query, ...supplied.header, ...supplied.cookie].map(fold))
  reserved.delete('')
  return (name, value) => {
    refuseMethodOverride(name, value)
    if (reserved.has(fold(name))) throw badArgument(JSON.stringify(clip(name, 80)), 'is set by the gateway')
  }
}
