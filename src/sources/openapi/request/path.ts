import { isReadMethod, isUnsafeSegment, percentEncode } from '../../../base/http.ts'
import { type JsonObject, ownValue } from '../../../json/value.ts'
import type { Parameter, Route } from '../document/operation.ts'
import { TEMPLATE_VARIABLE } from '../document/path-template.ts'
import { type Argument, badArgument, isWildcard, WILDCARD } from './argument.ts'
import { encodeQuery } from './form.ts'
import { type Encode, encodeExcept, toText } from './style.ts'

/** `isUnchecked` lets the last segment of a read be empty. */
type Fill = (args: JsonObject, isUnchecked?: boolean) => string

const QUESTION_MARK_OUTSIDE_BRACES = /\?(?![^{]*\})/
const SLASH_OUTSIDE_BRACES = /\/(?![^{]*\})/

const encodeReserved = encodeExcept("/:@!$&'()*+,;=")
const encodeSegments: Encode = (text) => text.split('/').map(percentEncode).join('/')

function checkSegments(text: string, key: string): string {
  if (text.includes('/') ? text.split('/').some(isUnsafeSegment) : isUnsafeSegment(text)) {
    throw badArgument(key, 'must not make an empty, "." or ".." path segment')
  }
  return text
}

/** `variable` is the text between the braces, where a closing `+` lets the value span segments. */
function argumentFor(variable: string, args: Argument[]): Argument {
  const named = (name: string): Argument | undefined => args.find(({ parameter }) => parameter.name === name)
  return (named(variable) ?? named(variable.slice(0, -1))) as Argument
}

function encodeInSegment(variable: string, { allowReserved, spansSegments }: Parameter): Encode {
  if (allowReserved) return encodeReserved
  return spansSegments || variable.endsWith('+') ? encodeSegments : percentEncode
}

/** Compiles one segment of the path, or the query that some documents write after it. */
function compileTemplate(template: string, args: Argument[], isSegment: boolean): Fill {
  const keys: string[] = []
  const pieces = template.split(TEMPLATE_VARIABLE).map((piece, index): Fill => {
    if (index % 2 === 0) {
      const literal = (isSegment ? encodeReserved : encodeQuery)(piece)
      return () => literal
    }
    const { key, parameter } = argumentFor(piece, args)
    const encode = isSegment ? encodeInSegment(piece, parameter) : percentEncode
    keys.push(key)
    return (values) => {
      if (!Object.hasOwn(values, key)) throw badArgument(key, 'is required')
      const whole = toText(parameter.name, values[key], parameter, encode)
      // Azure's resource ids begin with the slash that the template has written already.
      const text = parameter.spansSegments && template.startsWith(`{${piece}}`) ? whole.replace(/^\//, '') : whole
      if (isSegment && text === '') throw badArgument(key, 'must not be empty')
      return text
    }
  })
  const fill: Fill = (values) => pieces.reduce((text, piece) => text + piece(values), '')
  const named = keys.join(' and ')
  return isSegment && named ? (values) => checkSegments(fill(values), named) : fill
}

/** Many frameworks end their routes in a slash, so the wildcard for a whole API may too. */
function compileWildcard({ key }: Argument, isWholePath: boolean): Fill {
  return (values) => {
    const rest = String(ownValue(values, key) ?? '').replace(/^\//, '')
    const end = isWholePath && rest.endsWith('/') ? '/' : ''
    const segments = rest.slice(0, rest.length - end.length)
    // Some servers read a backslash as a slash, even an encoded one.
    if (rest.includes('\\')) checkSegments(segments.replaceAll('\\', '/'), key)
    if (isWholePath && /\?[^/?=]+=/.test(rest)) throw badArgument(key, 'must not hold a query')
    const encoded = encodeSegments(segments)
    // Routes such as `/users/@me` and `/jobs/7:cancel` are often matched before they are decoded.
    return rest && checkSegments(isWholePath ? encoded.replace(/%3A|%40/g, decodeURIComponent) : encoded, key) + end
  }
}

/** The argument that makes up the whole of a segment, if one does. */
function loneArgument(segment: string, args: Argument[]): Argument | undefined {
  const variable = /^\{([^{}]+)\}$/.exec(segment)?.[1]
  return variable === undefined ? undefined : argumentFor(variable, args)
}

/** Fills in the path template. A fragment in it only tells operations apart, and is not sent. */
export function compilePath({ method, path: template }: Route, all: Argument[]): Fill {
  const args = all.filter(({ parameter }) => parameter.in === 'path' && parameter !== WILDCARD)
  const [path = '', ...afterPath] = template.replace(/#.*/s, '').split(QUESTION_MARK_OUTSIDE_BRACES)
  const wildcard = isWildcard(template) ? all.find(({ parameter }) => parameter === WILDCARD) : undefined
  const segments = path.split(SLASH_OUTSIDE_BRACES).slice(1, wildcard ? -1 : undefined)
  const fills = segments.map((segment) => compileTemplate(segment, args, true))
  const rest = wildcard && compileWildcard(wildcard, segments.length === 0)
  const query = afterPath.length > 0 ? compileTemplate(afterPath.join('?'), args, false) : undefined
  const lastAt = segments.findLastIndex(Boolean)
  const last = isReadMethod(method) && !wildcard ? loneArgument(segments[lastAt] ?? '', args) : undefined
  const [beforeLast, withoutLast] = [fills.slice(0, lastAt), fills.filter((_, at) => at !== lastAt)]

  function fillsFor(values: JsonObject, isUnchecked: boolean): Fill[] {
    if (!last || (last.parameter.required && !isUnchecked)) return fills
    const value = ownValue(values, last.key)
    if (value === '') return [...beforeLast, () => '']
    return value === undefined && !last.parameter.required ? withoutLast : fills
  }

  return (values, isUnchecked = false) => {
    let text = ''
    for (const fill of fillsFor(values, isUnchecked)) text += `/${fill(values)}`
    const tail = rest?.(values)
    if (tail) text += `/${tail}`
    return query ? `${text || '/'}?${query(values)}` : text || '/'
  }
}
