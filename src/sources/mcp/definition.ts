// The official clients refuse a whole list for one malformed entry, which would cost every other source its tools. So
// what they would refuse is mended or left out. A definition that follows the specification passes unchanged.
import { isObject, type JsonObject, mapValues, objectOf, parseJson, printJson } from '../../json/value.ts'
import { atPointer } from '../openapi/document/pointer.ts'

type Test = (value: unknown) => boolean

const isString: Test = (value) => typeof value === 'string'
const isBoolean: Test = (value) => typeof value === 'boolean'

function isListOf(test: Test): Test {
  return (value) => Array.isArray(value) && value.every(test)
}

const MEMBERS: Record<string, Test> = {
  title: isString,
  description: isString,
  mimeType: isString,
  annotations: isObject,
  execution: isObject,
  _meta: isObject,
  icons: isListOf((icon) => isString(objectOf(icon).src)),
  arguments: isListOf((argument) => isString(objectOf(argument).name)),
  outputSchema: (schema) => isObject(schema) && compiles(schema, schema),
}

const HINTS = {
  title: isString,
  readOnlyHint: isBoolean,
  destructiveHint: isBoolean,
  idempotentHint: isBoolean,
  openWorldHint: isBoolean,
}
const SCHEMA = { properties: isObject, required: isListOf(isString) }

/** Under these, a schema holds data and not schemas. */
const DATA_KEYWORDS = ['const', 'enum', 'default', 'examples']

function isPattern(pattern: string): boolean {
  try {
    return new RegExp(pattern, 'u').unicode
  } catch {
    return false
  }
}

/** Clients compile an output schema, and fail on these slips, which are common in generated ones. */
function compiles(node: unknown, root: JsonObject): boolean {
  if (Array.isArray(node)) return node.every((item) => compiles(item, root))
  if (!isObject(node)) return true
  const { pattern, $ref, $id, nullable, type, exclusiveMinimum, exclusiveMaximum } = node
  // Below an `$id`, a reference has another base.
  if (typeof $id === 'string' && node !== root) return true
  if (typeof pattern === 'string' && !isPattern(pattern)) return false
  if (typeof $ref === 'string' && $ref.startsWith('#/') && atPointer(root, $ref.slice(1)) === undefined) return false
  if ((nullable === true && type === undefined) || isBoolean(exclusiveMinimum) || isBoolean(exclusiveMaximum))
    return false
  return Object.entries(node).every(([key, value]) => DATA_KEYWORDS.includes(key) || compiles(value, root))
}

function withoutMalformed(object: JsonObject, tests: Record<string, Test>): JsonObject {
  return Object.fromEntries(
    Object.entries(object).filter(([key, value]) => !Object.hasOwn(tests, key) || tests[key]?.(value)),
  )
}

/** The 1.x client takes no boolean as the schema of a property at the root. */
function mendSchema(written: JsonObject): JsonObject {
  const schema = withoutMalformed(written, SCHEMA)
  if (!schema.properties) return schema
  const properties = mapValues(schema.properties as JsonObject, (one) => (one === false ? { not: {} } : objectOf(one)))
  return { ...schema, properties }
}

/** A resource, a template or a prompt. */
export function mendEntry(entry: JsonObject, key: string): JsonObject {
  return { ...withoutMalformed(entry, MEMBERS), name: isString(entry.name) ? entry.name : entry[key] }
}

export function mendTool(written: JsonObject): JsonObject {
  const tool = withoutMalformed(written, MEMBERS)
  tool.inputSchema = { ...mendSchema(objectOf(tool.inputSchema)), type: 'object' }
  if (tool.outputSchema) tool.outputSchema = mendSchema(objectOf(tool.outputSchema))
  if (tool.annotations) tool.annotations = withoutMalformed(objectOf(tool.annotations), HINTS)
  return tool
}

/** Before 2026-07-28 a structured result is an object, so any other goes under `result`, as in the official SDK. */
export function wrapSchema({ $schema, ...schema }: JsonObject): JsonObject {
  const moved = printJson(schema).replace(/(?<!\\)"\$ref":"#(?=[/"])/g, '"$$ref":"#/properties/result')
  return {
    $schema,
    type: 'object',
    properties: { result: parseJson(Buffer.from(moved), Infinity) },
    required: ['result'],
  }
}
