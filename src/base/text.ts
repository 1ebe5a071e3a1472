import { FerruleError } from './error.ts'

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** A file's text, without its byte order mark. */
export function decodeFile(bytes: Uint8Array, name: string): string {
  try {
    return utf8.decode(bytes)
  } catch (cause) {
    throw new FerruleError('invalid_document', 'This is not UTF-8 text. Save the file as UTF-8.', { at: name, cause })
  }
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length
}

/** At most `length` characters, ending in an ellipsis where something was cut. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`
}

export function plural(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`
}

export function formatSize(bytes: number): string {
  const [unit, size] = bytes >= 2 ** 20 ? ['MiB', 2 ** 20] : bytes >= 2 ** 10 ? ['KiB', 2 ** 10] : ['B', 1]
  return `${Number((bytes / size).toFixed(1))} ${unit}`
}

/** JSON schemas run to about this many bytes a token. */
const BYTES_PER_TOKEN = 4

/** What definitions of this size cost an agent. */
export function describeCost(bytes: number): string {
  return `${formatSize(bytes)}, about ${plural(Math.round(bytes / BYTES_PER_TOKEN), 'token')}`
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

/** Writes control characters as escapes, so that outside text can neither forge a line nor drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e]/gu, unicodeEscape)
}

export function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
}
