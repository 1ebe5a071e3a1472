export const text = { type: 'string' }
export const int = { type: 'integer' }

export const listOf = (items: object) => ({ type: 'array', items })
export const shape = (properties: object, ...required: string[]) => ({
  type: 'object',
  properties,
  ...(required.length > 0 && { required }),
})
export const named = (name: string) => ({ $ref: `#/components/schemas/${name}` })

/** A parameter from its place and name, as in `param('query page', int)`. */
export function param(placeAndName: string, schema: object = text, rest = {}) {
  const [, place, name] = /^(\w+) (.*)$/s.exec(placeAndName) ?? []
  return { in: place, name, required: place === 'path', schema, ...rest }
}

/** An operation's `requestBody`, to be spread into it. */
export const takes = (schema: unknown, type = 'application/json', rest = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...rest } } },
})

/** An operation's `responses`, to be spread into it. */
export const gives = (schema: unknown, status: number | string = 200, type = 'application/json') => ({
  responses: { [status]: { description: 'The answer.', content: { [type]: { schema } } } },
})

/** A document from operations by their routes, as in `{ 'GET /birds': { operationId: 'list' } }`. */
export function documentOf(operations: Record<string, object>, rest = {}) {
  const paths: Record<string, object> = {}
  for (const [route, operation] of Object.entries(operations)) {
    const [, method = '', path = ''] = /^(\S+) (.*)$/s.exec(route) ?? []
    paths[path] = {
      ...paths[path],
      [method.toLowerCase()]: { responses: { 200: { description: 'Done.' } }, ...operation },
    }
  }
  return { openapi: '3.0.3', info: { title: 'Zoo', version: '1' }, paths, ...rest }
}

/** A read and a write, for tests that are not about the document. */
export const ZOO = documentOf({ 'GET /birds': { operationId: 'list' }, 'POST /birds': { operationId: 'add' } })
