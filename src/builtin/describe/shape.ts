// A schema in TypeScript's notation, at half the size: `{name:string,tags?:[string],owner?:{…}}`.
import { clip } from '../../base/text.ts'
import { arrayOf, type JsonObject, printJson } from '../../json/value.ts'
import { fieldName, fieldPath, type ReadSchema, type Schema } from './schema.ts'

const CLOSED = '{…}'
const LONGEST_CHOICE = 120
/** Of lists and alternatives within each other, with no object between them. */
const MAX_NESTING = 4
const MOST_ALTERNATIVES = 20

/** An object in a shape. It is closed until there is room for its fields. */
interface Opening {
  schema: Schema
  path: string
  /** The lowest open first. It rises with each optional field on the way, and falls with each required one. */
  rank: number
  text: Text
}

type Text = (string | Opening)[]

export interface Place {
  schema: unknown
  path: string
  rank: number
}

function print(text: Text): string {
  return text.map((piece) => (typeof piece === 'string' ? piece : print(piece.text))).join('')
}

/** As it will be sent: within a JSON string. */
function sizeOf(text: Text): number {
  return Buffer.byteLength(JSON.stringify(print(text))) - 2
}

function join(texts: Text[], separator: string): Text {
  return texts.flatMap((text, index) => (index > 0 ? [separator, ...text] : text))
}

function choiceOf({ keywords }: Schema): string | undefined {
  const values = 'const' in keywords ? [keywords.const] : arrayOf(keywords.enum).filter((value) => value !== null)
  const shown: string[] = []
  for (const value of values) {
    if (shown.join('|').length + printJson(value).length > LONGEST_CHOICE) return [...shown, '…'].join('|')
    shown.push(printJson(value))
  }
  return shown.join('|') || undefined
}

/** Writes the shapes of several places within one room, which goes to their most needed objects. */
export class Shapes {
  readonly #read: ReadSchema
  readonly #marksOptional: boolean
  readonly #opened = new Map<JsonObject, string>()
  #found: Opening[] = []

  constructor(read: ReadSchema, marksOptional: boolean) {
    this.#read = read
    this.#marksOptional = marksOptional
  }

  /** An object of rank 0 that does not fit shows its leading fields. Any other stays closed. */
  write(places: Place[], room: number): string[] {
    const texts = places.map((place) => this.#textOf(place))
    let left = room - texts.reduce((sum, text) => sum + sizeOf(text), 0)
    const waiting = this.#found.splice(0)
    let lastRank = Infinity
    while (waiting.length > 0 && left > 0) {
      const next = waiting.sort((a, b) => a.rank - b.rank).shift() as Opening
      if (next.rank > lastRank) break
      const text = this.#open(next, left)
      const inner = this.#found.splice(0)
      // Once room runs short, it is not spent on details of less need than what was left closed.
      if (!text && left < room / 2) lastRank = Math.min(lastRank, next.rank)
      if (!text) continue
      left -= sizeOf(text) - sizeOf(next.text)
      next.text = text
      waiting.push(...inner)
    }
    return texts.map((text) => clip(print(text), Math.max(room, LONGEST_CHOICE)))
  }

  #open({ schema: { properties, required }, path, rank }: Opening, room: number): Text | undefined {
    const keys = Object.keys(properties)
    const earlier = this.#opened.get(properties)
    if (earlier !== undefined && (keys.length > 2 || path.startsWith(earlier))) return [`like(${earlier || '@'})`]
    const fields: Text[] = []
    let size = 0
    for (const key of keys) {
      const isRequired = required.has(key)
      const place = {
        schema: properties[key],
        path: fieldPath(path, key),
        rank: isRequired ? (rank + 0.1) / 2 : rank + 1,
      }
      const foundBefore = this.#found.length
      const field = [`${fieldName(key)}${this.#marksOptional && !isRequired ? '?' : ''}:`, ...this.#textOf(place)]
      size += sizeOf(field) + 1
      if (size > room) {
        this.#found.length = foundBefore
        return rank === 0 ? ['{', ...join([...fields, ['…']], ','), '}'] : undefined
      }
      fields.push(field)
    }
    this.#opened.set(properties, path)
    return ['{', ...join(fields, ','), '}']
  }

  #textOf(place: Place, nesting = 0): Text {
    if (nesting > MAX_NESTING) return ['…']
    const schema = this.#read(place.schema)
    const choice = choiceOf(schema)
    if (choice) return [choice]
    const own = schema.types.filter((type) => type !== 'null').map((type) => this.#typeOf(type, schema, place, nesting))
    const alternatives = this.#alternativesOf(schema, place, nesting)
    if (alternatives.length === 0) return own.length > 0 ? join(own, '|') : ['any']
    return Object.keys(schema.properties).length > 0 ? [...join(own, '|'), '&(', ...alternatives, ')'] : alternatives
  }

  #alternativesOf({ alternatives }: Schema, place: Place, nesting: number): Text {
    const most = nesting === 0 ? MOST_ALTERNATIVES : MOST_ALTERNATIVES / 5
    const texts = alternatives.slice(0, most).map((schema) => this.#textOf({ ...place, schema }, nesting + 1))
    const telling = texts.filter((text) => print(text) !== 'any')
    return join(alternatives.length > most ? [...telling, ['…']] : telling, '|')
  }

  #typeOf(type: string, schema: Schema, { path, rank }: Place, nesting: number): Text {
    const inner = (schema: unknown, path: string): Text => this.#textOf({ schema, path, rank }, nesting + 1)
    if (type === 'array') return ['[', ...inner(schema.items, `${path}[]`), ']']
    if (type !== 'object') return [type]
    if (Object.keys(schema.properties).length === 0) {
      return schema.values ? ['{[key]:', ...inner(schema.values, path), '}'] : ['object']
    }
    const opening = { schema, path, rank, text: [CLOSED] }
    this.#found.push(opening)
    return [opening]
  }
}
