import { clip } from '../../../base/text.ts'
import { isObject } from '../../../json/value.ts'
import { type Body, exactValue } from './body.ts'

/** The keys under which APIs put an error's message, or the objects that hold it. */
const MESSAGE = /^(errors?|(error[-_]?)?(messages?|msg|detail)|error[-_]?(description|summary|code|text))$/i
/** These say what went wrong too, but only inside an error: a record may have fields of the same names. */
const INSIDE_ERROR = /^(code|type|title|reason|description|field|loc|path|pointer|param)$/i
const LONGEST_TEXT = 1000

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === 'string')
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
  const isError = /^errors?$/i.test(under) || Object.keys(value).some((key) => /^(message|msg)$/i.test(key))
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    // Rails and ASP.NET list each field's complaints under its name.
    if (under === 'errors' && isTexts(inner)) return [[key, inner]]
    const isDetail = under !== '' && isError && INSIDE_ERROR.test(key) && (!isObject(inner) || isTexts(inner))
    const isKept = MESSAGE.test(key) || isDetail || (isProblem && key === 'title')
    const kept = isKept ? messagesIn(inner, key) : undefined
    return kept === undefined ? [] : [[key, kept]]
  })
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

/** What an error's body says went wrong, without any record that came with it. Null if the two cannot be told apart. */
export function errorMessageOf(body: Body): unknown {
  if (body.kind === 'json') return messagesIn(exactValue(body), '') ?? null
  const text = body.kind === 'text' ? body.text.trim() : ''
  // One line of prose is a message. Markup, a form, a table or broken JSON may hold fields.
  return text && !/[\n<{=]/.test(text) ? clip(text, LONGEST_TEXT) : null
}
