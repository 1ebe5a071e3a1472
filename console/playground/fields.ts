// The form's fields, from a tool's input schema.
import { isSecret } from '../../src/base/secret.ts'
import { printExact } from '../json.ts'

export interface Schema {
  type?: string | string[]
  format?: string
  contentEncoding?: string
  writeOnly?: boolean
  description?: string
  enum?: unknown[]
  const?: unknown
  default?: unknown
  examples?: unknown[]
  properties?: Record<string, Schema>
  required?: string[]
  items?: Schema
  allOf?: Schema[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  $ref?: string
  $defs?: Record<string, Schema>
}

export interface FileForm {
  isList: boolean
  /** The members of the object that holds a file. With none, a file is bare base64. */
  members: string[]
}

export interface Field {
  name: string
  /** Unique in the form. */
  key: string
  /** As the gateway names it in an error: `requestBody.name`. */
  place: string
  type: string
  isRequired?: boolean
  isSecret?: boolean
  /** Whether what is typed is a string as it stands, rather than JSON. */
  isText?: boolean
  description?: string
  placeholder?: string
  /** As JSON. */
  options?: string[]
  file?: FileForm
  /** Present for an object whose members are fields. */
  members?: Field[]
}

/** Below this an object is typed as JSON, since a schema may contain itself. */
const MAX_FIELD_DEPTH = 3
const MAX_SCHEMA_DEPTH = 4

/** The schemas that a value may fit, each with what their parents say of it. */
function variantsOf(given: Schema, root: Schema, depth = 0): Schema[] {
  const { allOf, anyOf, oneOf, $ref, ...own } = { ...root.$defs?.[given.$ref?.split('/').at(-1) ?? ''], ...given }
  const parts = depth < MAX_SCHEMA_DEPTH ? (anyOf ?? oneOf ?? allOf ?? []) : []
  const variants = parts
    .flatMap((part) => variantsOf(part, root, depth + 1))
    .filter(({ type }) => type !== 'null')
    .map((part) => ({
      ...part,
      ...own,
      properties: (own.properties ?? part.properties) && { ...own.properties, ...part.properties },
      required: [...(own.required ?? []), ...(part.required ?? [])],
    }))
  return variants.length > 0 ? variants : [own]
}

function typeOf(variants: Schema[]): string {
  const types = variants.flatMap(({ type, properties }) => type ?? (properties ? 'object' : 'JSON'))
  return [...new Set(types)].filter((type) => type !== 'null').join(' or ') || 'JSON'
}

/** A value to show as a hint: the required parts, with the document's examples where it has some. */
function sketch(given: Schema, root: Schema, depth = 0): unknown {
  const [schema = {}] = variantsOf(given, root)
  const known = schema.examples?.[0] ?? schema.default ?? schema.enum?.[0]
  if (known !== undefined || depth > MAX_SCHEMA_DEPTH) return known ?? null
  const type = typeOf([schema])
  if (type === 'array') return [sketch(schema.items ?? {}, root, depth + 1)]
  if (type !== 'object') return { integer: 0, number: 0, boolean: false }[type] ?? ''
  const members = schema.required?.map((name) => [name, sketch(schema.properties?.[name] ?? {}, root, depth + 1)])
  return Object.fromEntries(members ?? [])
}

function optionsOf(variants: Schema[]): string[] | undefined {
  const lists = variants.map((schema) => {
    if ('const' in schema) return [schema.const]
    return schema.enum ?? (typeOf([schema]) === 'boolean' ? [true, false] : undefined)
  })
  return lists.every(Boolean) ? [...new Set(lists.flat().map((option) => printExact(option)))] : undefined
}

function fileFormOf(variants: Schema[], root: Schema): FileForm | undefined {
  const items = variants.find((schema) => schema.items)?.items
  for (const { contentEncoding, properties = {} } of items ? variantsOf(items, root) : variants) {
    const members = Object.keys(properties)
    const isFile =
      properties.data?.contentEncoding === 'base64' &&
      members.every((name) => ['data', 'filename', 'contentType'].includes(name))
    if (isFile || contentEncoding === 'base64') return { isList: items !== undefined, members }
  }
  return undefined
}

/** The members of all the variants. One is required only if each of them requires it. */
function membersOf(variants: Schema[], root: Schema, above: string[]): Field[] {
  const names = new Set(variants.flatMap(({ properties = {} }) => Object.keys(properties)))
  const fields = Array.from(names, (name) => ({
    ...fieldOf({ anyOf: variants.flatMap(({ properties }) => properties?.[name] ?? []) }, root, [...above, name]),
    isRequired: variants.every(({ required }) => required?.includes(name)),
  }))
  return fields.sort((a, b) => Number(b.isRequired) - Number(a.isRequired))
}

function fieldOf(given: Schema, root: Schema, path: string[]): Field {
  const variants = variantsOf(given, root)
  const [schema = {}] = variants
  const name = path.at(-1) as string
  const type = typeOf(variants)
  const options = optionsOf(variants)
  const file = fileFormOf(variants, root)
  const isGroup = type === 'object' && !file && !options && path.length < MAX_FIELD_DEPTH
  const members = isGroup ? membersOf(variants, root, path) : []
  const isText = type === 'string' && !options && !file
  const hint =
    schema.default ?? schema.examples?.[0] ?? (/^(array|object)$/.test(type) ? sketch(given, root) : undefined)
  return {
    name,
    key: JSON.stringify(path),
    place: path.join('.'),
    type,
    isSecret: schema.format === 'password' || schema.writeOnly || isSecret(name, 'none'),
    isText,
    description: schema.description,
    placeholder: isText && typeof hint === 'string' ? hint : printExact(hint),
    options,
    file,
    members: members.length > 0 ? members : undefined,
  }
}

export function fieldsOf(root: Schema): Field[] {
  return membersOf(variantsOf(root, root), root, [])
}

export function allFields(fields: Field[]): Field[] {
  return fields.flatMap((field) => [field, ...allFields(field.members ?? [])])
}

/** The innermost field that an error of the gateway's begins with. */
export function fieldNamedIn(problem: string, fields: Field[]): Field | undefined {
  return allFields(fields).findLast(
    ({ place }) => problem.startsWith(place) && /[ .[]/.test(problem[place.length] ?? ''),
  )
}
