import { FerruleError, messageOf } from '../../../base/error.ts'
import { lineAt } from '../../../base/text.ts'
import { NO_BREAK_SPACE } from '../../../base/yaml-outline.ts'

function invalid(text: string, name: string, cause: unknown): FerruleError {
  const space = /(^|":)[ \t]*\u00a0|"\u00a0:/m.exec(text)?.index
  const offset = space ?? /at position (\d+)/.exec(messageOf(cause))?.[1]
  const at = offset === undefined ? name : `${name}:${lineAt(text, Number(offset))}`
  const reason = `Not valid JSON: ${messageOf(cause).replace(/\s+/g, ' ')}. An OpenAPI document is JSON or YAML.`
  return new FerruleError('invalid_document', space === undefined ? reason : NO_BREAK_SPACE, { at })
}

async function parseWithComments(text: string, name: string): Promise<{ value: unknown; warnings: string[] }> {
  const { default: stripComments } = await import('strip-json-comments')
  // What is stripped becomes blanks, so offsets hold.
  const plain = stripComments(text, { trailingCommas: true })
  let value: unknown
  try {
    value = JSON.parse(plain)
  } catch (cause) {
    throw invalid(plain, name, cause)
  }
  let first = 0
  while (first < text.length && text[first] === plain[first]) first += 1
  const warning = `Its comments and trailing commas are ignored, as JSON has none. The first is on line ${lineAt(text, first)}.`
  return { value, warnings: [warning] }
}

/** Parses a document's JSON, which may have comments and trailing commas. */
export async function parseJsonDocument(text: string, name: string): Promise<{ value: unknown; warnings: string[] }> {
  try {
    return { value: JSON.parse(text), warnings: [] }
  } catch {
    return parseWithComments(text, name)
  }
}
