import { clip } from '../../../base/text.ts'
import { isObject } from '../../../json/value.ts'
import { exactValue, type ReplyBody } from './body.ts'

/** The keys under which APIs put an error's message, or the objects that hold it. */
const MESSAGE =
  /^((odata\.)?errors?|(error|default)?[-_]?(messages?|msg|detail)|error[-_]?(description|summary|code|text))$/i
/** These say what went wrong too, but only inside an error: a record may have fields of the same names. */
const INSIDE_ERROR = /^(code|type|title|reason|description|field|loc|path|pointer|param)$/i
/** The keys that an error has beside those, and that tell nothing of a record. */
const FRAME = /^(ok|success|status([-_]?code)?|input|ctx|url)$/i
const XML_MESSAGE = /<(?:\w+:)?(?:message|faultstring)>([^<]+)</i
const LONGEST_TEXT = 1000

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === 'string')
}

/** Whether an object has a message, and no key that would make it a record. */
function isErrorAlone(keys: string[]): boolean {
  const others = keys.filter((key) => !MESSAGE.test(key))
  return others.length < keys.length && others.every((key) => INSIDE_ERROR.test(key) || FRAME.test(key))
}

/** One line of prose is a message. Markup, a form, a table or JSON may hold fields. */
function messageInText(text: string): string | null {
  const line = (XML_MESSAGE.exec(text)?.[1] ?? text).trim()
  return line && !/[\n\t<{=|]|\["|,\S/.test(line) ? clip(line, LONGEST_TEXT) : null
}

/** `under` is the key that led here, and empty at the top. */
function messagesIn(value: unknown, under: string): unknown {
  if (Array.isArray(value)) {
    const items = value.filter((item) => under !== '' || isObject(item)).map((item) => messagesIn(item, under))
    return items.some((item) => item !== undefined) ? items.filter((item) => item !== undefined) : undefined
  }
  if (!isObject(value)) return value
  // RFC 9457's problem details hold the status beside their title.
  const isProblem = typeof value.status === 'number' && value.status >= 300 && value.status < 600
  const isError = /(^|\.)errors?$/i.test(under) || isErrorAlone(Object.keys(value))
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    // Rails and ASP.NET list each field's complaints under its name.
    if (under === 'errors' && isTexts(inner)) return [[key, inner]]
    const isDetail = isError && INSIDE_ERROR.test(key) && !isObject(inner)
    // OData gives a message as `{lang, value}`.
    const isText = (isProblem && key === 'title') || (under === 'message' && key === 'value')
    const isKept = MESSAGE.test(key) || isDetail || isText
    const kept = isKept ? messagesIn(inner, key) : undefined
    return kept === undefined ? [] : [[key, kept]]
  })
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

/** What an error's body says went wrong, without any record that came with it. Null if the two cannot be told apart. */
export function errorMessageOf(body: ReplyBody): unknown {
  if (body.kind === 'text') return /yaml|csv/.test(body.type) ? null : messageInText(body.text)
  const value = body.kind === 'json' ? exactValue(body) : null
  return typeof value === 'string' ? messageInText(value) : (messagesIn(value, '') ?? null)
}
