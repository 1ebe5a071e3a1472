// A tool's arguments while they are typed. Typed JSON is copied and never parsed, so numbers keep their digits.
import { isSecret } from '../../src/base/secret.ts'
import { isJson, layOut, parseExact, printExact, syntaxErrorIn } from '../json.ts'
import { allFields, type Field } from './fields.ts'

export type Editor = 'Form' | 'JSON'

/** By the fields' keys. */
export type Values = Record<string, string>

export interface Draft {
  editor: Editor
  /** What is typed into each field. An empty one is left out of the call. */
  values: Values
  /** What is typed into the JSON editor. It is what is sent, until the form is edited. */
  text?: string
  /** The names and sizes of the files that were picked. */
  files: Values
  select?: string
}

export const EMPTY_DRAFT: Draft = { editor: 'Form', values: {}, files: {} }

const LONGEST_STORED = 500_000
const KEY = /"([^"\\]{1,100})"\s*:/g

/** Other text in a field that takes JSON goes as a string, for the gateway to judge. */
function isMeantAsJson({ isText, type }: Field, typed: string): boolean {
  const mayBeStructured = /array|object|JSON/.test(type)
  return !isText && ((mayBeStructured && /^\s*[{[]/.test(typed)) || isJson(typed))
}

export function syntaxErrorOf(field: Field, typed = ''): string | undefined {
  return isMeantAsJson(field, typed) ? syntaxErrorIn(typed) : undefined
}

export function isFilled({ key, members }: Field, values: Values): boolean {
  return members ? members.some((member) => isFilled(member, values)) : Boolean(values[key])
}

function objectText(fields: Field[], values: Values): string {
  const members = fields
    .filter((field) => isFilled(field, values) || (field.members && field.isRequired))
    .map((field) => {
      const typed = values[field.key] ?? ''
      const text = isMeantAsJson(field, typed) ? typed : JSON.stringify(typed)
      return `${JSON.stringify(field.name)}: ${field.members ? objectText(field.members, values) : text}`
    })
  return members.length > 0 ? `{\n  ${members.join(',\n').replaceAll('\n', '\n  ')}\n}` : '{}'
}

export function argumentsOf({ text, values }: Draft, fields: Field[]): string {
  return text ?? objectText(fields, values)
}

export function isWellFormed({ text, values }: Draft, fields: Field[]): boolean {
  if (text !== undefined && !isJson(text)) return false
  return text !== undefined || allFields(fields).every((field) => !syntaxErrorOf(field, values[field.key]))
}

/** Throws for a value that its field cannot hold as it is. */
function valuesOf(fields: Field[], given: unknown): [string, string][] {
  if (Object.getPrototypeOf(given) !== Object.prototype) throw new Error('It is no object.')
  return Object.entries(given as object).flatMap(([name, value]): [string, string][] => {
    const field = fields.find((one) => one.name === name)
    if (field?.members) return valuesOf(field.members, value)
    const json = printExact(value)
    const fits = field?.isText ? typeof value === 'string' && value : (field?.options?.includes(json) ?? true)
    if (!field || !fits) throw new Error('It has no field.')
    return [[field.key, field.isText ? value : json.includes('{') && !field.options ? layOut(json) : json]]
  })
}

/** The files that are still part of the arguments, which may have been edited as JSON since. */
export function filesIn({ files, values, text }: Draft): Values {
  const compact = (json = ''): string => json.replace(/\s/g, '')
  const isSent = (key: string): boolean => text === undefined || compact(text).includes(compact(values[key]))
  return Object.fromEntries(Object.entries(files).filter(([key]) => values[key] && isSent(key)))
}

/** Returns nothing if the form cannot hold what was typed as JSON. */
export function inEditor(editor: Editor, draft: Draft, fields: Field[]): Draft | undefined {
  const { text, values } = draft
  if (editor === 'JSON' || text === undefined) return { ...draft, editor }
  if (text === objectText(fields, values)) return { ...draft, editor, text: undefined }
  try {
    return { ...draft, editor, values: Object.fromEntries(valuesOf(fields, parseExact(text))), files: filesIn(draft) }
  } catch {
    return undefined
  }
}

/** Without secrets, and without what would use up the browser's quota for every other tool. */
export function storablePart(draft: Draft, fields: Field[]): Draft {
  const secrets = allFields(fields).filter((field) => field.isSecret)
  const isSecretName = (name = ''): boolean => isSecret(name, 'none') || secrets.some((field) => field.name === name)
  const isLeftOut = (typed: string): boolean =>
    typed.length > LONGEST_STORED || [...typed.matchAll(KEY)].some(([, name]) => isSecretName(name))
  const hidden = new Set(allFields(secrets).map(({ key }) => key))
  const { text } = draft
  const rest = text && isLeftOut(text) ? { ...(inEditor('Form', draft, fields) ?? draft), text: undefined } : draft
  const values = Object.entries(rest.values).filter(([key, typed]) => !hidden.has(key) && !isLeftOut(typed))
  return { ...rest, values: Object.fromEntries(values) }
}
