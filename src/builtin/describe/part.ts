// The `at` of describe_tool: one part of a tool, in full.
import { FerruleError } from '../../base/error.ts'
import { clip } from '../../base/text.ts'
import type { ToolSchemas } from '../../core/source.ts'
import type { JsonObject } from '../../json/value.ts'
import { Outline } from './outline.ts'
import { shapeOfAnswer } from './overview.ts'
import { fieldPath, fieldsOf, type ReadSchema, schemaReader } from './schema.ts'

const SHAPES_ROOM = 3500
/** A part's own fields always come in full. Those below them do while all stays within this. */
const DEEPER_ROOM = 8000
const MAX_LEVELS = 8
const LONGEST_LIST = 600

interface Part {
  schema: unknown
  path: string
}

/** The names in a path, however an agent writes it: `spec.containers[0].env`, `/spec/containers` or with quotes. */
function namesIn(at: string): string[] {
  const names = at.match(/"[^"]*"|[^./[\]"\s]+/g) ?? []
  return names.map((name) => name.replaceAll('"', ''))
}

/** Words that lead nowhere unless a field has that name: an index, or a step in the JSON Schema itself. */
const FILLER = /^(\d+|\*|#|properties|items|anyOf|additionalProperties|shape|inputSchema|arguments)$/

function find(root: JsonObject, names: string[], read: ReadSchema): Part {
  let part: Part = { schema: root, path: '' }
  for (let index = 0; index < names.length; index += 1) {
    const fields = fieldsOf(part.schema, read)
    const rest = names.slice(index)
    // A name may hold dots of its own.
    const length = rest.findIndex((_, last) => fields.has(rest.slice(0, last + 1).join('.'))) + 1
    if (length === 0 && FILLER.test(names[index] as string)) continue
    const name = rest.slice(0, length || 1).join('.')
    const found = [...new Set(fields.get(name))]
    if (found.length === 0) {
      const known =
        fields.size > 0 ? `It has: ${clip([...fields.keys()].join(', '), LONGEST_LIST)}.` : 'It has no fields.'
      const message = `There is no ${JSON.stringify(clip(name, 80))} in ${part.path || 'the top level'}. ${known}`
      throw new FerruleError('invalid_usage', message)
    }
    part = { schema: found.length > 1 ? { anyOf: found } : found[0], path: fieldPath(part.path, name) }
    index += length - 1
  }
  return part
}

function inFull({ schema, path }: Part, read: ReadSchema, maxSize: number): JsonObject {
  const attempt = (levels: number, isFull: boolean, room: number): Outline | undefined => {
    const outline = new Outline(read, schema, path, { levels, isFull, room })
    return outline.fits ? outline : undefined
  }
  const room = Math.max(maxSize - SHAPES_ROOM, SHAPES_ROOM)
  let outline = attempt(1, true, room)
  for (let levels = 2; outline?.hasShapes && levels <= MAX_LEVELS; levels += 1) {
    const deeper = attempt(levels, true, DEEPER_ROOM)
    if (!deeper) break
    outline = deeper
  }
  if (outline) {
    outline.addShapes(SHAPES_ROOM)
    return outline.schema
  }
  const brief = attempt(1, false, room) ?? (attempt(0, false, Infinity) as Outline)
  brief.addShapes(Math.max(SHAPES_ROOM, (room - brief.size) / 2))
  brief.addSentences((room - brief.size) / 2, () => false)
  return brief.schema
}

export function partOf(at: string, description: string, { input, answer }: ToolSchemas, maxSize: number): JsonObject {
  const names = namesIn(at)
  const read = schemaReader(input)
  const [first, ...rest] = names
  if (first === 'returns') {
    if (typeof answer === 'string') return { returns: answer }
    const readAnswer = schemaReader(answer)
    const { schema, path } = find(answer, rest, readAnswer)
    return {
      description: readAnswer(schema).keywords.description,
      returns: shapeOfAnswer(answer, SHAPES_ROOM, schema, path),
    }
  }
  const fields = fieldsOf(input, read)
  // An argument may have this name too.
  const own = at === 'description' ? { description: clip(description, maxSize / 2) } : undefined
  if (own && !fields.has(at)) return own
  const isInBody =
    first !== undefined && !fields.has(first) && fieldsOf(fields.get('requestBody')?.[0], read).has(first)
  return { ...own, schema: inFull(find(input, isInBody ? ['requestBody', ...names] : names, read), read, maxSize) }
}
