import { isJson, parseExact, printExact } from '../json.ts'

export interface Schema {
  type?: string | string[]
  description?: string
  enum?: unknown[]
  default?: unknown
  examples?: unknown[]
  properties?: Record<string, Schema>
  required?: string[]
  items?: Schema
  anyOf?: Schema[]
  oneOf?: Schema[]
  $ref?: string
  $defs?: Record<string, Schema>
}

/** One argument in the form. */
export interface Field {
  name: string
  type: string
  isRequired: boolean
  description: string | undefined
  /** As JSON. */
  options: string[] | undefined
  /** Whether what is typed is a string as it stands, rather than JSON. */
  isText: boolean
  placeholder: string
  initial: string
}

/** What is typed into each field, by its name. An empty one is left out of the call. */
export type Values = ReadonlyMap<string, string>

const SKETCH_DEPTH = 4

function resolve(schema: Schema, root: Schema): Schema {
  return { ...root.$defs?.[schema.$ref?.split('/').at(-1) ?? ''], ...schema }
}

function typeOf({ type = [], properties }: Schema): string {
  return (
    [type]
      .flat()
      .filter((one) => one !== 'null')
      .join(' or ') || (properties ? 'object' : 'JSON')
  )
}

/** A value to start from: the required parts, with the document's examples where it has some. */
function sketch(given: Schema, root: Schema, depth = 0): unknown {
  const schema = resolve(given, root)
  const known = schema.examples?.[0] ?? schema.default ?? schema.enum?.[0]
  const [alternative] = schema.oneOf ?? schema.anyOf ?? []
  if (known !== undefined || depth > SKETCH_DEPTH) return known ?? null
  if (alternative && !schema.properties) return sketch(alternative, root, depth + 1)
  const type = typeOf(schema)
  if (type !== 'object') return { integer: 0, number: 0, boolean: false, array: [] }[type] ?? ''
  return Object.fromEntries(
    schema.required?.map((name) => [name, sketch(schema.properties?.[name] ?? {}, root, depth + 1)]) ?? [],
  )
}

function typedAs(value: unknown, isText: boolean): string {
  return isText && typeof value === 'string' ? value : printExact(value, isScalar(value) ? undefined : 2)
}

function isScalar(value: unknown): boolean {
  return typeof value !== 'object' || (Array.isArray(value) && value.every((item) => typeof item !== 'object'))
}

export function fieldsOf(root: Schema): Field[] {
  const fields = Object.entries(root.properties ?? {}).map(([name, given]): Field => {
    const schema = resolve(given, root)
    const type = typeOf(schema)
    const isRequired = root.required?.includes(name) ?? false
    const options = (schema.enum ?? (type === 'boolean' ? [true, false] : undefined))?.map((one) => printExact(one))
    const isText = type === 'string' && !options
    const example = type === 'array' ? [sketch(schema.items ?? {}, root)] : undefined
    const placeholder = typedAs(schema.default ?? schema.examples?.[0] ?? example, isText)
    const start = isRequired && (type === 'object' || name === 'requestBody') && !options
    const initial = start ? typedAs(sketch(schema, root), isText) : ''
    return { name, type, isRequired, description: schema.description, options, isText, placeholder, initial }
  })
  return fields.sort((a, b) => Number(b.isRequired) - Number(a.isRequired))
}

/** Typed JSON is copied, never parsed, so numbers keep their digits. Anything else goes as a string, for the gateway to judge. */
export function toArguments(fields: Field[], values: Values): string {
  const members = fields.flatMap(({ name, isText, initial }) => {
    const typed = values.get(name) ?? initial
    return typed ? [`${JSON.stringify(name)}:${!isText && isJson(typed) ? typed : JSON.stringify(typed)}`] : []
  })
  return `{${members.join(',')}}`
}

/** The form's values for these arguments, or nothing if the form would not give the same arguments back. */
export function toValues(fields: Field[], json: string): Values | undefined {
  try {
    const given = new Map(Object.entries(parseExact<object>(json)))
    const values = new Map(fields.map(({ name, isText }) => [name, typedAs(given.get(name), isText)]))
    const again = new Map(Object.entries(parseExact<object>(toArguments(fields, values))))
    const isSame = [...given].every(([name, value]) => printExact(again.get(name)) === printExact(value))
    const isOffered = fields.every(({ name, options }) =>
      ['', ...(options ?? [values.get(name)])].includes(values.get(name)),
    )
    return isSame && isOffered ? values : undefined
  } catch {
    return undefined
  }
}
