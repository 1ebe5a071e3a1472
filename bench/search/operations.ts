import { readFile } from 'node:fs/promises'
import { arrayOf, objectOf, stringOf } from '../../src/base/json.ts'
import type { Searchable } from '../../src/tools/search/index.ts'

const METHODS = ['get', 'post', 'put', 'patch', 'delete', 'head']

export interface Entry extends Searchable {
  operationId: string
}

/** The operations of a document among the benchmark's packages. */
export async function readOperations(file: string): Promise<Entry[]> {
  const document = objectOf(JSON.parse(await readFile(new URL(`../node_modules/${file}`, import.meta.url), 'utf8')))
  const resolve = (pointer: string): unknown =>
    decodeURIComponent(pointer)
      .split('/')
      .slice(1)
      .reduce<unknown>((node, key) => Object(node)[key.replaceAll('~1', '/')], document)
  const nameOf = (parameter: unknown): string =>
    stringOf(objectOf(parameter).name) ?? nameOf(resolve(String(objectOf(parameter).$ref)))
  return Object.entries(objectOf(document.paths)).flatMap(([path, item]) =>
    METHODS.filter((method) => method in objectOf(item)).map((method) => {
      const operation = objectOf(objectOf(item)[method])
      const operationId = stringOf(operation.operationId) ?? `${method}${path}`
      return {
        operationId,
        name: operationId.replace(/[^\w-]/g, '_').slice(0, 64),
        method: method.toUpperCase(),
        path,
        summary: stringOf(operation.summary) ?? '',
        description: stringOf(operation.description) ?? '',
        tags: arrayOf(operation.tags).map(String),
        deprecated: operation.deprecated === true,
        parameterNames: [...arrayOf(objectOf(item).parameters), ...arrayOf(operation.parameters)].map(nameOf),
      }
    }),
  )
}
