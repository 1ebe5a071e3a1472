import { readFile } from 'node:fs/promises'
import { loadDescription } from '../../src/openapi/description.ts'
import { parseFile } from '../../src/openapi/file.ts'
import { nameOperations } from '../../src/tools/naming.ts'
import type { Searchable } from '../../src/tools/search/index.ts'

export interface Entry extends Searchable {
  operationId: string
}

/** The operations of a document among the benchmark's packages. */
export async function readOperations(file: string): Promise<Entry[]> {
  const { operations } = await loadDescription(new URL(`../node_modules/${file}`, import.meta.url).href, async (url) =>
    parseFile(await readFile(new URL(url)), url, Infinity),
  )
  return Array.from(nameOperations(operations), ([operation, name]) => {
    const { id, method, path, summary, description, tags, deprecated, parameters } = operation
    const operationId = id ?? `${method.toLowerCase()}${path}`
    const parameterNames = parameters.map((parameter) => parameter.name)
    return { operationId, name, method, path, summary, description, tags, deprecated, parameterNames }
  })
}
