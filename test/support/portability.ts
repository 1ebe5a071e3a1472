import { Ajv } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { arrayOf, isObject, type JsonObject, objectOf } from '../../src/json/value.ts'

export interface ListedTool {
  name: string
  description?: string
  inputSchema: JsonObject
  outputSchema?: JsonObject
}

type Side = 'inputSchema' | 'outputSchema'

const WITH_SUBSCHEMA = 'items additionalProperties propertyNames contains not if then else'.split(' ')
const WITH_SUBSCHEMAS = 'properties patternProperties $defs anyOf allOf oneOf prefixItems'.split(' ')

/** All else is refused by some client: OpenAPI's own keywords, extensions, `id`, `$id` and `$schema`. */
const KEYWORDS = new Set([
  ...WITH_SUBSCHEMA,
  ...WITH_SUBSCHEMAS,
  ...`$ref type enum const required dependentRequired title description default examples deprecated format pattern
  contentEncoding contentMediaType minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
  minItems maxItems uniqueItems minProperties maxProperties`.split(/\s+/),
])

/** Rust's usual JSON parser stops at 128 levels, and the message around a schema takes some of them. */
const DEEPEST_NESTING = 120

/** These cover wrong types, boolean bounds, tuples in `items`, and empty or repeated `enum` and `required` entries. */
const META_SCHEMAS = Object.entries({ 'draft-07': new Ajv(), '2020-12': new Ajv2020() })

function isPortablePattern(pattern: string): boolean {
  const groups = Array.from(pattern.matchAll(/\(\?<(\w+)>/g), (match) => match[1])
  // Node 24 takes inline flags and repeated group names; the Node 20 under a client does not.
  if (/(?<!\\)\(\?[ims-]+:/.test(pattern) || new Set(groups).size < groups.length) return false
  try {
    return new RegExp(pattern, 'u').unicode
  } catch {
    return false
  }
}

function faultsInNode(node: JsonObject, root: JsonObject, side: Side): (string | false)[] {
  const references = ['#', ...(node.$ref ? Object.keys(objectOf(root.$defs)) : []).map((name) => `#/$defs/${name}`)]
  const patterns = [node.pattern ?? [], Object.keys(objectOf(node.patternProperties))].flat().map(String)
  return [
    ...Object.keys(node).map((keyword) => !KEYWORDS.has(keyword) && `has the keyword ${keyword}`),
    ...patterns.map((pattern) => !isPortablePattern(pattern) && `has the pattern ${pattern}`),
    '$ref' in node && !references.includes(String(node.$ref)) && `refers to ${node.$ref}, which is not there`,
    'prefixItems' in node && node.items === false && 'closes a tuple with items: false',
    side === 'inputSchema' && [node.type].flat().includes('array') && !node.items && 'is an array without items',
    side === 'outputSchema' && 'format' in node && 'has a format, which clients assert',
  ]
}

function faultsBelow(node: unknown, place: string, root: JsonObject, side: Side, faults: string[]): void {
  if (!isObject(node)) return
  const tooDeep = place.split('/').length > DEEPEST_NESTING && 'is nested too deeply'
  for (const fault of [...faultsInNode(node, root, side), tooDeep]) if (fault) faults.push(`${place} ${fault}`)
  for (const [keyword, value] of Object.entries(node)) {
    if (WITH_SUBSCHEMA.includes(keyword)) faultsBelow(value, `${place}/${keyword}`, root, side, faults)
    if (!WITH_SUBSCHEMAS.includes(keyword)) continue
    for (const [key, child] of Object.entries(Object(value))) {
      faultsBelow(child, `${place}/${keyword}/${encodeURIComponent(key)}`, root, side, faults)
    }
  }
}

/** Why some client or model API would refuse this schema. */
export function schemaFaults(schema: JsonObject, side: Side): string[] {
  const faults = META_SCHEMAS.flatMap(([dialect, ajv]) =>
    ajv.validateSchema({ ...schema, $schema: undefined }) ? [] : `${side} is not ${dialect}: ${ajv.errorsText()}`,
  )
  if (schema.type !== 'object') faults.push(`${side} is not of type object`)
  for (const [key, property] of Object.entries(objectOf(schema.properties))) {
    if (!isObject(property)) faults.push(`${side} has a boolean for the schema of ${key}`)
    if (side === 'inputSchema' && !/^[A-Za-z0-9_.-]{1,64}$/.test(key)) faults.push(`${side} has the key ${key}`)
  }
  if (side === 'inputSchema') {
    const strays = Object.keys(schema).filter((key) => /^(anyOf|allOf|oneOf|not|if|then|else|enum|const)$/.test(key))
    const unknown = arrayOf(schema.required).filter((key) => !Object.hasOwn(objectOf(schema.properties), String(key)))
    faults.push(...strays.map((key) => `${side} has ${key} at its root`))
    faults.push(...unknown.map((key) => `${side} requires ${key}, which it does not offer`))
  }
  faultsBelow(schema, side, schema, side, faults)
  return faults
}

/** Why some client or model API would refuse this list. One bad tool is enough to lose them all. */
export function portabilityFaults(tools: readonly ListedTool[], faultsOfSchema = schemaFaults): string[] {
  const names = new Set<string>()
  return tools.flatMap(({ name, description, inputSchema, outputSchema }) => {
    const faults = [
      !/^[A-Za-z0-9_-]{1,64}$/.test(name) && 'the name is not allowed',
      names.has(name) && 'the name is taken',
      !description?.trim() && 'there is no description',
      ...faultsOfSchema(inputSchema, 'inputSchema'),
      ...(outputSchema ? faultsOfSchema(outputSchema, 'outputSchema') : []),
    ]
    names.add(name)
    return faults.filter(Boolean).map((fault) => `${name}: ${fault}`)
  })
}
