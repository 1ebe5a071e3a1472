import type { JsonObject } from '../../src/json/value.ts'

const PROSE = 'Says what this is for, at about the length that descriptions have in real documents.'
const RESOURCES_PER_MEGABYTE = 1e6 / 4680

function reference(index: number): JsonObject {
  return { $ref: `#/components/schemas/Thing${index}` }
}

function thing(links: number[]): JsonObject {
  const fields = Array.from({ length: 20 - links.length }, (_, at) => [
    `field${at}`,
    { type: 'string', description: PROSE },
  ])
  const linked = links.map((target, at) => [
    `link${at}`,
    { allOf: [reference(target)], description: PROSE.slice(0, 45) },
  ])
  return { type: 'object', required: ['field0'], properties: Object.fromEntries([...fields, ...linked]) }
}

function pathItem(index: number): JsonObject {
  const content = (): JsonObject => ({ 'application/json': { schema: reference(index) } })
  const operation = (verb: string): JsonObject => ({
    operationId: `${verb}Thing${index}`,
    description: `${PROSE} ${PROSE}`,
    parameters: ['path', 'query', 'header'].map((location) => ({
      name: location,
      in: location,
      required: location === 'path',
      description: PROSE,
      schema: { type: 'string' },
    })),
    responses: { 200: { description: PROSE, content: content() } },
  })
  return { get: operation('get'), put: { ...operation('put'), requestBody: { content: content() } } }
}

/** Two operations and a schema for each resource. Cross-referenced, each schema links to ten and so reaches all. */
export function generateDocument(megabytes: number, isCrossReferenced: boolean): JsonObject {
  const indexes = Array.from({ length: Math.round(megabytes * RESOURCES_PER_MEGABYTE) }, (_, index) => index)
  const linksOf = (index: number): number[] =>
    isCrossReferenced ? Array.from({ length: 10 }, (_, at) => (index * 10 + at + 1) % indexes.length) : []
  return {
    openapi: '3.0.3',
    info: { title: 'Things', version: '1' },
    paths: Object.fromEntries(indexes.map((index) => [`/things${index}/{path}`, pathItem(index)])),
    components: { schemas: Object.fromEntries(indexes.map((index) => [`Thing${index}`, thing(linksOf(index))])) },
  }
}
