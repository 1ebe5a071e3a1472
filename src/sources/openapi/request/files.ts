import { isTextType } from '../../../base/media-type.ts'
import { isObject, type JsonObject, mapValues, objectOf, stringOf } from '../../../json/value.ts'
import type { Media } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { alternativesOf } from '../schema/merge.ts'
import { likelyTypes } from '../schema/types.ts'
import { BASE64_SCHEMA, isBinary } from './bytes.ts'

const FILE_SCHEMA: JsonObject = {
  type: 'object',
  properties: {
    data: { ...BASE64_SCHEMA, description: 'The content of the file, in base64.' },
    filename: { type: 'string' },
    contentType: { type: 'string' },
  },
  required: ['data'],
  additionalProperties: false,
}

export interface FileField {
  /** The media types and ranges that the document allows for its parts. */
  types: string[]
  isList: boolean
  /** Whether it takes a URL or an id in place of a file. Then a bare string is not base64. */
  takesText: boolean
}

interface FileOffer {
  /** The body's schema, with each file as `{data, filename, contentType}`. */
  schema: JsonObject
  fileFieldOf(name: string): FileField | undefined
}

function isUntyped(schema: JsonObject): boolean {
  return likelyTypes(schema).length === 0 && !schema.enum && !('const' in schema)
}

/** Finds the files among a multipart body's fields. */
export function offerFiles(media: Media, flattener: Flattener): FileOffer {
  /** By name, and under `undefined` for the names that are not declared. */
  const files = new Map<string | undefined, FileField>()
  const declared = new Set<string>()
  /** The names that some alternative or subtype declares as text. */
  const textNames = new Set<string | undefined>()

  function offerField(source: unknown, name?: string): unknown {
    if (name !== undefined) declared.add(name)
    const field = flattener.flatten(source)
    const variants = flattener.variantsOf(field)
    const list = variants.find((variant) => likelyTypes(variant).includes('array'))
    const contents = list ? flattener.variantsOf(list.items) : variants
    const encoded = name && media.encoding.get(name)?.contentType
    // OpenAPI 3.1 describes raw bytes by a schema without a type.
    const untypedMeansBytes = encoded ? !isTextType(encoded) : Number(flattener.description.version) >= 3.1
    const isRaw = name !== undefined && untypedMeansBytes && contents.every(isUntyped)
    const bytes = contents.find(isBinary)
    if (!bytes && !isRaw) {
      if (contents.some((one) => one.type === 'string')) textNames.add(name)
      return source
    }
    const choices = contents.slice(1)
    const texts = choices.some(isBinary) ? choices.filter((one) => one.type === 'string' && !isBinary(one)) : []
    const types = [encoded, stringOf(bytes?.contentMediaType)].flatMap((listed) => listed?.split(',') ?? [])
    files.set(name, { types, isList: list !== undefined, takesText: texts.length > 0 })
    const file = texts.length > 0 ? { anyOf: [FILE_SCHEMA, ...texts] } : FILE_SCHEMA
    const { description, readOnly, minItems, maxItems } = field
    return { ...(list ? { type: 'array', items: file, minItems, maxItems } : file), description, readOnly }
  }

  function offer(source: unknown, enclosing: JsonObject[]): JsonObject {
    const { core } = flattener.unwrap(source)
    if (enclosing.includes(core)) return {}
    const schema = flattener.flatten(source)
    const { title, description, required, additionalProperties: others, patternProperties } = schema
    return {
      type: 'object',
      title,
      description,
      properties: mapValues(objectOf(schema.properties), offerField),
      required,
      additionalProperties: isObject(others) ? offerField(others) : others,
      patternProperties,
      allOf: flattener.showSubtypes(core, alternativesOf(schema)).map((choice) => ({
        anyOf: choice.map((one) => offer(one, [...enclosing, core])),
      })),
    }
  }

  // Some documents describe the one file, and not the form around it.
  const isLoneFile = isBinary(flattener.flatten(media.schema))
  const schema = offer(isLoneFile ? { properties: { file: media.schema }, required: ['file'] } : media.schema, [])
  for (const [name, file] of files) file.takesText ||= textNames.has(name)
  return { schema, fileFieldOf: (name) => files.get(declared.has(name) ? name : undefined) }
}
