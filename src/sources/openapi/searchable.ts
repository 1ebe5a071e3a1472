import type { Searchable } from '../../core/source.ts'
import { arrayOf } from '../../json/value.ts'
import type { Operation } from './document/operation.ts'
import type { Flattener } from './schema/flatten.ts'

const MOST_FIELDS = 60
/** A longer enum lists data, such as currencies, and not things that the operation can do. */
const MOST_CHOICES = 12

/** "Feed a bird" may be `{"action": "feed"}`, and "archive it" `{"archived": true}`. */
function bodyWords({ body }: Operation, flattener: Flattener): string[] {
  const fields = [...flattener.propertiesOf(body?.content[0]?.schema)].slice(0, MOST_FIELDS)
  return fields.flatMap(([name, schema]) => {
    const { readOnly, enum: values } = flattener.flatten(schema)
    const choices = arrayOf(values).filter((value) => typeof value === 'string')
    return readOnly ? [] : [name, ...(choices.length <= MOST_CHOICES ? choices : [])]
  })
}

export function searchableOf(operation: Operation, name: string, flattener: Flattener): Searchable {
  const { method, path, summary, description, tags, deprecated, parameters } = operation
  const inputs = [...parameters.map((parameter) => parameter.name), ...bodyWords(operation, flattener)]
  return { name, method, path, summary, description, tags, deprecated, inputs }
}
