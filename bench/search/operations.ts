import { readFile } from 'node:fs/promises'
import { loadDescription } from '../../src/openapi/description.ts'
import { parseFile } from '../../src/openapi/file.ts'
import { Flattener } from '../../src/schema/flatten.ts'
import { nameOperations } from '../../src/tools/naming.ts'
import { type Searchable, searchableOf } from '../../src/tools/search/searchable.ts'

export interface Entry extends Searchable {
  operationId: string
}

/** The operations of a document among the benchmark's packages. */
export async function readOperations(file: string): Promise<Entry[]> {
  const description = await loadDescription(new URL(`../node_modules/${file}`, import.meta.url).href, async (url) =>
    parseFile(await readFile(new URL(url)), url, Infinity),
  )
  const flattener = new Flattener(description)
  return Array.from(nameOperations(description.operations), ([operation, name]) => ({
    ...searchableOf(operation, name, flattener),
    operationId: operation.id ?? `${operation.method.toLowerCase()}${operation.path}`,
  }))
}
