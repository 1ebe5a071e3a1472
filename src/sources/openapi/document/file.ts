import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { FerruleError } from '../../../base/error.ts'
import { decodeFile } from '../../../base/text.ts'
import { hasFarReferences } from './links.ts'
import { parseJsonDocument } from './parse-json.ts'
import { parseYamlDocument } from './parse-yaml.ts'

/** One parsed file of a description. */
export interface DocumentFile {
  /** Where it was found in the end, after any redirect. */
  url: string
  value: unknown
  /** False when every reference is a plain pointer into this file, which saves a walk over it. */
  hasFarReferences: boolean
  /** What was overlooked so that it could be read. */
  warnings?: string[]
}

/** Fetches and parses a file. `referrer` is the file that refers to it, if any; the reader decides what is allowed. */
export type Read = (url: string, referrer?: string) => Promise<DocumentFile>

/** A file's name for messages. A URL's user info and query may be secrets, and are left out. */
export function nameOf(url: string): string {
  const { protocol, host, pathname } = new URL(url)
  if (protocol !== 'file:' || host) return `${protocol}//${host}${pathname}`
  const path = fileURLToPath(url)
  const nearby = relative('.', path)
  return nearby.startsWith('..') ? path : nearby || '.'
}

/** Whether a file is HTML or XML. */
export function isMarkup(bytes: Uint8Array): boolean {
  return /^\s*<[!?a-z]/i.test(new TextDecoder().decode(bytes.subarray(0, 1024)))
}

export async function parseFile(bytes: Uint8Array, url: string, maxSize: number): Promise<DocumentFile> {
  const name = nameOf(url)
  const text = decodeFile(bytes, name)
  if (isMarkup(bytes)) {
    const message = 'This is a web page or XML, not an OpenAPI document. Give the JSON or YAML file itself.'
    throw new FerruleError('invalid_document', message, { at: name })
  }
  const isJson = /^\s*([{[]|\/[/*])/.test(text) && !/\.ya?ml$/i.test(name)
  return {
    url,
    ...(isJson ? await parseJsonDocument(text, name) : parseYamlDocument(text, name, maxSize)),
    hasFarReferences: hasFarReferences(text),
  }
}
