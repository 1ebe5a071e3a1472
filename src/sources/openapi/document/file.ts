import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { FerruleError, messageOf } from '../../../base/error.ts'
import { decodeFile, lineAt } from '../../../base/text.ts'
import { parseYaml } from '../../../base/yaml.ts'

/** One parsed file of a description. */
export interface DocumentFile {
  /** Where it was found in the end, after any redirect. */
  url: string
  value: unknown
  /** False when every reference is a plain pointer into this file, which saves a walk over it. */
  hasFarReferences: boolean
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

function parseJsonFile(text: string, name: string): unknown {
  try {
    return JSON.parse(text)
  } catch (cause) {
    const offset = /at position (\d+)/.exec(messageOf(cause))?.[1]
    const at = offset === undefined ? name : `${name}:${lineAt(text, Number(offset))}`
    const reason = messageOf(cause).replace(/\s+/g, ' ')
    throw new FerruleError('invalid_document', `Not valid JSON: ${reason}. An OpenAPI document is JSON or YAML.`, {
      at,
    })
  }
}

export function parseFile(bytes: Uint8Array, url: string, maxSize: number): DocumentFile {
  const name = nameOf(url)
  const text = decodeFile(bytes, name)
  if (/^\s*<[!?a-z]/i.test(text)) {
    const message = 'This is a web page or XML, not an OpenAPI document. Give the JSON or YAML file itself.'
    throw new FerruleError('invalid_document', message, { at: name })
  }
  const isJson = /^\s*[{[]/.test(text) && !/\.ya?ml$/i.test(name)
  return {
    url,
    value: isJson ? parseJsonFile(text, name) : parseYaml(text, name, maxSize),
    hasFarReferences: /\$(id|anchor|dynamicAnchor)\b|\$ref["']?\s*:\s*["']?[^#"'\s]/.test(text),
  }
}
