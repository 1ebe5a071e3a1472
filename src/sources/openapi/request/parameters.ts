import { type HttpRequest, isHeaderValue, percentEncode, type Supplied, withQuery } from '../../../base/http.ts'
import { essenceOf, FORM_TYPE, isJsonType } from '../../../base/media-type.ts'
import { unicodeEscape } from '../../../base/text.ts'
import type { Argument } from './argument.ts'
import { badArgument } from './argument.ts'
import { encodeInQuery, encodeQuery } from './form.ts'
import { joinPairs, type Pair, scalarText, toPairs, toText, verbatim } from './style.ts'

/** Writes one argument's value into the request. One with a media type comes as its text. */
export type Place = (request: HttpRequest, value: unknown) => void

function appendCookies({ headers }: HttpRequest, cookies: string): void {
  if (cookies) headers.cookie = headers.cookie ? `${headers.cookie}; ${cookies}` : cookies
}

function standsIn(key: string, name: string): Error {
  return badArgument(key, `must not set "${name}", which the gateway sends`)
}

/** The keys of an exploded object become names on the wire, and must not stand in for the gateway's own. */
function unlessSupplied(pairs: Pair[], key: string, supplied: ReadonlySet<string>): Pair[] {
  for (const name of supplied) {
    const encoded = percentEncode(name)
    if (pairs.some(([sent]) => sent === encoded)) throw standsIn(key, name)
  }
  return pairs
}

function headerText(text: string, key: string): string {
  if (isHeaderValue(text)) return text
  throw badArgument(
    key,
    'goes into a header, so it cannot hold a line break, a control character or text beyond Latin-1',
  )
}

function asciiJson(json: string): string {
  return json.replace(/[^ -~]/g, unicodeEscape)
}

function inQuery({ key, parameter }: Argument, supplied: Supplied): Place {
  const encode = encodeInQuery(parameter)
  return (request, value) => {
    const pairs = toPairs(parameter.name, value, parameter, encode, percentEncode)
    request.path = withQuery(request.path, joinPairs(unlessSupplied(pairs, key, supplied.query), '&'))
  }
}

function asQueryString({ key, parameter }: Argument, supplied: Supplied): Place {
  const isForm = essenceOf(parameter.content?.type ?? '') === FORM_TYPE
  return (request, value) => {
    const query = (isForm ? encodeQuery : percentEncode)(scalarText(value))
    for (const name of new URLSearchParams(query).keys()) if (supplied.query.has(name)) throw standsIn(key, name)
    request.path = withQuery(request.path, query)
  }
}

function inHeader({ key, parameter }: Argument): Place {
  const name = parameter.name.toLowerCase()
  const isJson = parameter.content !== undefined && isJsonType(parameter.content.type)
  return (request, value) => {
    const text = headerText(toText(name, value, parameter, isJson ? asciiJson : verbatim), key)
    if (name === 'cookie') appendCookies(request, text)
    else request.headers[name] = text
  }
}

function inCookie({ key, parameter }: Argument, supplied: Supplied): Place {
  // The `cookie` style of OpenAPI 3.2 escapes nothing, so what would end the cookie is refused.
  const unescaped = (text: string): string => {
    if (text.includes(';')) throw badArgument(key, 'goes into a cookie as it is, so it cannot hold a semicolon')
    return headerText(text, key)
  }
  const encode = parameter.style === 'cookie' ? unescaped : encodeInQuery(parameter)
  const safely = (text: string): string => encode(text).replaceAll(';', '%3B')
  const encodeName = (name: string): string => (name === parameter.name ? unescaped(name) : percentEncode(name))
  return (request, value) => {
    const pairs = toPairs(parameter.name, value, parameter, safely, encodeName)
    appendCookies(request, joinPairs(unlessSupplied(pairs, key, supplied.cookie), '; '))
  }
}

const PLACES = { query: inQuery, querystring: asQueryString, header: inHeader, cookie: inCookie }

/** How an argument outside the path is written; nothing for one in the path. */
export function compilePlace(argument: Argument, supplied: Supplied): Place | undefined {
  const location = argument.parameter.in
  return location === 'path' ? undefined : PLACES[location](argument, supplied)
}
