// A schema's upper levels as JSON Schema, with a `shape` in the place of each object below them.
import { clip } from '../../base/text.ts'
import { defineValue, type JsonObject, printJson, stringOf } from '../../json/value.ts'
import { fieldPath, fieldsOf, type ReadSchema } from './schema.ts'
import { type Place, Shapes } from './shape.ts'

/** What a brief outline keeps of a schema, where it is short. */
const ESSENTIAL = new Set([
  'type',
  'enum',
  'const',
  'default',
  'format',
  'minimum',
  'maximum',
  'contentEncoding',
  'deprecated',
])
const LONGEST_ESSENTIAL = 300
/** These are written anew, or mean nothing once references are followed. */
const STRUCTURAL =
  /^(\$.*|definitions|properties|patternProperties|required|items|prefixItems|contains|propertyNames|(all|any|one)Of|if|then|else)$/
/** What the keyword that holds a subschema takes, roughly. */
const NESTED_SIZE = 16
const MAX_NESTING = 8
const LONGEST_SENTENCE = 120

export function sizeOf(value: unknown): number {
  return Buffer.byteLength(printJson(value))
}

function firstSentence(text: string): string {
  const [sentence = ''] = text.trim().split(/(?<=\p{L}{2}[.!?]|[)`"']\.)\s+(?=[\p{Lu}_*>])|\n\s*\n/u, 1)
  return clip(sentence.replace(/\s+/g, ' '), LONGEST_SENTENCE)
}

interface Options {
  /** How many levels of fields are written as JSON Schema. */
  levels: number
  /** Whether those come with all their keywords and their whole descriptions. */
  isFull: boolean
  /** Writing stops past this many bytes. */
  room: number
}

export class Outline {
  readonly schema: JsonObject
  /** Roughly, in bytes, before shapes and sentences are added. */
  size = 0
  readonly #read: ReadSchema
  readonly #options: Options
  readonly #shaped: { written: JsonObject; place: Place }[] = []
  readonly #described: { written: JsonObject; path: string; description: string }[] = []

  constructor(read: ReadSchema, schema: unknown, path: string, options: Options) {
    this.#read = read
    this.#options = options
    this.schema = this.#write({ schema, path, rank: 0 }, options.levels, 0)
  }

  get fits(): boolean {
    return this.size <= this.#options.room
  }

  get hasShapes(): boolean {
    return this.#shaped.length > 0
  }

  addShapes(room: number): void {
    const places = this.#shaped.map(({ place }) => place)
    const shapes = new Shapes(this.#read, true).write(places, room)
    for (const [index, { written }] of this.#shaped.entries()) written.shape = shapes[index]
  }

  /** Gives fields the first sentences of their descriptions, as many as fit. */
  addSentences(room: number, isObvious: (path: string) => boolean): void {
    let left = room
    const ordered = this.#described.toSorted((a, b) => Number(isObvious(a.path)) - Number(isObvious(b.path)))
    for (const { written, description } of ordered) {
      const sentence = firstSentence(description)
      const size = sizeOf({ description: sentence })
      if (size > left) continue
      written.description = sentence
      left -= size
    }
  }

  #keywordsOf(keywords: JsonObject): JsonObject {
    const isKept = ([key, value]: [string, unknown]): boolean =>
      this.#options.isFull
        ? !STRUCTURAL.test(key) && !(key === 'additionalProperties' && typeof value === 'object')
        : ESSENTIAL.has(key) && sizeOf(value) <= LONGEST_ESSENTIAL
    return Object.fromEntries(
      Object.entries(keywords)
        .filter(([, value]) => value !== undefined)
        .filter(isKept),
    )
  }

  #write(place: Place, levels: number, nesting: number): JsonObject {
    const { path, rank } = place
    const { keywords, properties, required, items, values, alternatives } = this.#read(place.schema)
    const written = this.#keywordsOf(keywords)
    const description = stringOf(keywords.description)
    if (description && nesting === 0) this.#described.push({ written, path, description })
    this.size += sizeOf(written) + (nesting > 0 ? NESTED_SIZE : 0)
    if (!this.fits) return written
    const isLongChoice = keywords.enum !== undefined && written.enum === undefined
    if (isLongChoice || nesting > MAX_NESTING || (levels === 0 && fieldsOf(place.schema, this.#read).size > 0)) {
      this.#shaped.push({ written, place })
      return written
    }

    const inner = (schema: unknown, path: string): JsonObject =>
      this.#write({ schema, path, rank }, levels, nesting + 1)
    if (items) written.items = inner(items, `${path}[]`)
    if (values) written.additionalProperties = inner(values, path)
    if (Array.isArray(keywords.prefixItems))
      written.prefixItems = keywords.prefixItems.map((item) => inner(item, `${path}[]`))
    if (alternatives.length > 0) written.anyOf = alternatives.map((alternative) => inner(alternative, path))
    for (const key of Object.keys(properties)) {
      if (!this.fits) break
      const field = { schema: properties[key], path: fieldPath(path, key), rank: required.has(key) ? rank : rank + 1 }
      this.size += key.length + 4
      written.properties ??= {}
      defineValue(written.properties as JsonObject, key, this.#write(field, levels - 1, 0))
    }
    if (required.size > 0) written.required = [...required]
    return written
  }
}
