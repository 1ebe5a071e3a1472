import { remember } from '../base/lazy.ts'

/** JSON Schema's types as bits, so that a set of them is one number. */
export const NULL = 1
export const BOOLEAN = 2
export const INTEGER = 4
export const FRACTION = 8
export const STRING = 16
export const ARRAY = 32
export const OBJECT = 64
const ANY_TYPE = 127

const TYPES = {
  string: STRING,
  number: INTEGER | FRACTION,
  integer: INTEGER,
  boolean: BOOLEAN,
  array: ARRAY,
  object: OBJECT,
  null: NULL,
}

type TypeName = keyof typeof TYPES

/** The part of JSON Schema that output schemas use. */
export interface ShapeSchema {
  type?: TypeName | TypeName[]
  properties?: Record<string, ShapeSchema>
  required?: string[]
  additionalProperties?: ShapeSchema
  items?: ShapeSchema
  $ref?: string
  /** Only ever a reference, or null. */
  anyOf?: [ShapeSchema, { type: 'null' }]
  $defs?: Record<string, ShapeSchema>
}

function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0
  for (let at = start; at < end; at += 1) hash = (Math.imul(hash, 31) + (bytes[at] as number)) & 0x3fffffff
  return hash
}

/** A declared property, with its key in the form in which the scanner compares it. */
export class Property {
  readonly name: string
  readonly shape: Shape
  /** The key as JSON writes it, after the opening quote and up to the colon: `name":`. */
  readonly key: Buffer
  readonly keyLength: number
  /** Whether the name is not empty and needs no escapes, so that its bytes can be copied as they are. */
  readonly isPlain: boolean
  /** The key's whole words of four bytes, and its last four bytes, which may overlap them. */
  readonly words: number[] = []
  readonly lastWord: number
  /** The property that came after this one the last time. Most objects of one kind list theirs in one order. */
  next: Property | undefined = undefined
  /** The last object in which the scanner found it, when it looked for those that are required. */
  foundIn = 0

  constructor(name: string, shape: Shape) {
    this.name = name
    this.shape = shape
    this.key = Buffer.from(`${JSON.stringify(name).slice(1)}:`)
    this.keyLength = this.key.length
    this.isPlain = name !== '' && !this.key.includes('\\')
    for (let at = 0; at + 4 < this.key.length; at += 4) this.words.push(this.key.readInt32LE(at))
    this.lastWord = Buffer.concat([Buffer.from(' "'), this.key]).readInt32LE(this.key.length - 2)
  }
}

/** What a JSON value may be. */
export class Shape {
  types: number
  items: Shape
  /** The shape of the properties that are not declared. */
  others: Shape
  readonly byName = new Map<string, Property>()
  /** By the hash of the name's bytes, which spares making a string of each key. */
  readonly #byHash = new Map<number, Property[]>()
  readonly required: Property[] = []
  /** The property that came first the last time. */
  next: Property | undefined = undefined

  constructor(types: number, inner?: Shape) {
    this.types = types
    this.items = inner ?? this
    this.others = inner ?? this
  }

  declare(name: string, shape: Shape): Property {
    const property = new Property(name, shape)
    this.byName.set(name, property)
    remember(this.#byHash, hashOf(property.key, 0, property.key.length - 2), () => []).push(property)
    return property
  }

  /** The property whose name, which holds no escapes, lies between these positions. */
  propertyAt(bytes: Uint8Array, start: number, end: number): Property | undefined {
    for (const property of this.#byHash.get(hashOf(bytes, start, end)) ?? []) {
      // The closing quote is compared too.
      let at = start
      while (at <= end && bytes[at] === property.key[at - start]) at += 1
      if (at > end) return property
    }
    return undefined
  }

  /** The types in words. Null is named only if nothing else is admitted. */
  describe(): string {
    const admits = (name: TypeName): boolean => (this.types & TYPES[name]) === TYPES[name]
    const names = (Object.keys(TYPES) as TypeName[]).filter(admits)
    return names.filter((name) => name !== 'null' && !(name === 'integer' && admits('number'))).join(' or ') || 'null'
  }
}

export const ANYTHING = new Shape(ANY_TYPE)
const NOTHING = new Shape(0)

/** Compiles an output schema. No value fits under the root's key `reserved`. */
export function compileShape(root: ShapeSchema, reserved?: string): Shape {
  const shapes = { plain: new Map<ShapeSchema, Shape>(), nullable: new Map<ShapeSchema, Shape>() }

  function fill(shape: Shape, schema: ShapeSchema, refused?: string): Shape {
    if (schema.items) shape.items = shapeOf(schema.items)
    if (schema.additionalProperties) shape.others = shapeOf(schema.additionalProperties)
    if (refused !== undefined) shape.declare(refused, NOTHING)
    for (const [name, inner] of Object.entries(schema.properties ?? {})) {
      if (name !== refused) shape.declare(name, shapeOf(inner))
    }
    for (const name of schema.required ?? []) {
      shape.required.push(shape.byName.get(name) ?? shape.declare(name, shape.others))
    }
    return shape
  }

  function shapeOf(schema: ShapeSchema, isNullable = false): Shape {
    if (schema.anyOf) return shapeOf(schema.anyOf[0], true)
    if (schema.$ref) return shapeOf(root.$defs?.[schema.$ref.slice('#/$defs/'.length)] ?? root, isNullable)
    const known = shapes[isNullable ? 'nullable' : 'plain']
    let shape = known.get(schema)
    if (!shape) {
      const types = schema.type ? [schema.type].flat().reduce((bits, name) => bits | TYPES[name], 0) : ANY_TYPE
      shape = new Shape(isNullable ? types | NULL : types, ANYTHING)
      // It is stored before it is filled, since it may refer to itself.
      known.set(schema, shape)
      fill(shape, schema)
    }
    return shape
  }

  return fill(new Shape(OBJECT, ANYTHING), root, reserved)
}
