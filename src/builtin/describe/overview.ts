import { clip } from '../../base/text.ts'
import type { ApiTool, ToolSchemas } from '../../core/source.ts'
import type { JsonObject } from '../../json/value.ts'
import { Outline, sizeOf } from './outline.ts'
import { schemaReader } from './schema.ts'
import { Shapes } from './shape.ts'

/** In bytes. Structure may take a description up to `most`; prose fills it only up to `usual`. */
const SIZE = { usual: 1800, most: 3900 }
const ARGUMENTS_ROOM = 2700
/** Past this, JSON Schema gives way to shapes, which are half as long. */
const JSON_SCHEMA_ROOM = 1300
/** The keys of shapes are not counted in their room. */
const SLACK = 200
const ANSWER_ROOM = { least: 400, usual: 850 }
const LEAST_PROSE = 350
const LONGEST_DESCRIPTION = 300

const MORE = 'In brief. Pass at for a part in full.'

export function shapeOfAnswer(
  answer: ToolSchemas['answer'],
  room: number,
  schema: unknown = answer,
  path = '',
): string {
  if (typeof answer === 'string') return answer
  return new Shapes(schemaReader(answer), false).write([{ schema, path, rank: 0 }], room)[0] as string
}

function briefOutline(input: JsonObject): Outline {
  const read = schemaReader(input)
  const attempt = (levels: number, room: number): Outline | undefined => {
    const outline = new Outline(read, input, '', { levels, isFull: false, room })
    if (!outline.fits) return undefined
    outline.addShapes(ARGUMENTS_ROOM - sizeOf(outline.schema))
    return levels === 0 || sizeOf(outline.schema) <= ARGUMENTS_ROOM + SLACK ? outline : undefined
  }
  return attempt(2, JSON_SCHEMA_ROOM) ?? attempt(1, ARGUMENTS_ROOM) ?? (attempt(0, Infinity) as Outline)
}

/** A tool in about 4 KB at most. A small one comes whole; any other gives its structure first, then what prose fits. */
export function overviewOf(tool: ApiTool, head: JsonObject, { input, answer }: ToolSchemas): JsonObject {
  const { description, inputSchema, origin } = tool
  const whole = { ...head, description, inputSchema, returns: shapeOfAnswer(answer, ANSWER_ROOM.usual) }
  const isSmall = sizeOf(whole) <= SIZE.usual
  if (isSmall) return whole.returns.includes('…') ? { ...whole, note: MORE } : whole

  const outline = briefOutline(input)
  const brief = {
    ...whole,
    description: clip(description, LONGEST_DESCRIPTION),
    inputSchema: outline.schema,
    note: MORE,
  }
  const left = SIZE.most - sizeOf({ ...brief, returns: '' })
  if (left < ANSWER_ROOM.usual) brief.returns = shapeOfAnswer(answer, Math.max(left, ANSWER_ROOM.least))
  const roomForProse = Math.min(Math.max(SIZE.usual - sizeOf(brief), LEAST_PROSE), SIZE.most - sizeOf(brief))
  // The route already says what its variables are.
  outline.addSentences(roomForProse, (path) => origin.route?.path.includes(`{${path}}`) ?? false)
  const unused = SIZE.usual - sizeOf(brief)
  return unused > 0 ? { ...brief, description: clip(description, LONGEST_DESCRIPTION + unused) } : brief
}
