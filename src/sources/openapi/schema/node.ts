import type { JsonObject } from '../../../json/value.ts'

/** A schema in portable terms, shared by every tool that reaches it. The graph may have cycles. */
export interface SchemaNode {
  /** The document's name for it, if it has one. */
  name: string | undefined
  keywords: JsonObject
  /** The size of the keywords, and their size short of a list of values. */
  size: number
  openSize: number
  /** A small scalar, as most are. It is written out wherever it is used, and needs no planning. */
  isPlain: boolean
  isNullable: boolean
  /** Whether a property with this schema is left out: `readOnly` in an input, `writeOnly` in an output. */
  isHidden: boolean
  /** The node that this one annotates, when it is no more than that. */
  aliased: SchemaNode | undefined
  /** The flattened source, from which the structure is read when some tool has room for it. */
  source: JsonObject
  core: JsonObject
  structure: Structure | undefined
}

export interface Structure {
  /** The keywords that make sense only beside the children. */
  keywords: JsonObject
  size: number
  children: Child[]
}

export interface Child {
  keyword: string
  /** A property's name, or a place in a list. */
  key: string | number | undefined
  node: SchemaNode
}

/** Near enough to the length of the keywords' JSON, without printing it. */
export function sizeOf(keywords: JsonObject): number {
  let size = 2
  for (const key in keywords) {
    const value = keywords[key]
    size += key.length + 6 + (typeof value === 'string' ? value.length : JSON.stringify(value).length)
  }
  return size
}
