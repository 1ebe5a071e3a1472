import { printJson } from './value.ts'

/**
 * Finished JSON as its UTF-8 bytes, one byte to a character. A backend's JSON is copied into a reply in this form,
 * so it is never decoded, printed or encoded on its way through. Write it out as `latin1`.
 */
export type Wire = string & { readonly wire: unique symbol }

const NON_ASCII = /[\u0080-\uffff]/

export function toWire(value: unknown): Wire {
  const text = printJson(value)
  return NON_ASCII.test(text) ? bytesToWire(Buffer.from(text)) : (text as Wire)
}

/** The caller vouches that the bytes are compact JSON in valid UTF-8. */
export function bytesToWire(json: Buffer): Wire {
  return json.toString('latin1') as Wire
}

export function wireToBytes(json: Wire): Buffer {
  return Buffer.from(json, 'latin1')
}

/** This JSON as it stands between the quotes of a string. Escaping touches ASCII alone, so other bytes pass unchanged. */
export function escapeWire(json: Wire): Wire {
  return JSON.stringify(json).slice(1, -1) as Wire
}

/** Fills an ASCII template with finished JSON. */
export function wire(template: TemplateStringsArray, ...parts: Wire[]): Wire {
  let text = template[0] as string
  for (let index = 0; index < parts.length; index += 1) text += `${parts[index]}${template[index + 1]}`
  return text as Wire
}

export function wireArray(items: readonly Wire[]): Wire {
  return `[${items.join(',')}]` as Wire
}
