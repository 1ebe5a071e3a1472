import { readFile } from 'node:fs/promises'
import type { Entry as ToolEntry } from '../../src/builtin/search/index.ts'
import { loadDescription } from '../../src/sources/openapi/document/description.ts'
import { parseFile } from '../../src/sources/openapi/document/file.ts'
import { nameOperations } from '../../src/sources/openapi/naming.ts'
import { Flattener } from '../../src/sources/openapi/schema/flatten.ts'
import { searchableOf } from '../../src/sources/openapi/searchable.ts'

export interface Entry extends ToolEntry {
  /** As the queries' labels write it. */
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
    id: operation.id,
    api: { name: 'api', title: description.title },
    keywords: [],
    isReadOnly: operation.method === 'GET',
    operationId: (operation.id ?? `${operation.method.toLowerCase()}${operation.path}`).replaceAll(' ', '_'),
  }))
}
