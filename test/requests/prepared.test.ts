import { expect, test } from 'vitest'
import { loadDescription } from '../../src/sources/openapi/document/description.ts'
import type { Operation } from '../../src/sources/openapi/document/operation.ts'
import { compileRequest } from '../../src/sources/openapi/request/compile.ts'
import { signatureOf } from '../../src/sources/openapi/request/signature.ts'
import { Schemas } from '../../src/sources/openapi/schema/schemas.ts'
import { documentOf, int, listOf, param, shape, text } from '../support/openapi.ts'

test('a prepared request has the arguments as they are sent, and leaves the given ones alone', async () => {
  const value = documentOf({
    'PUT /x': {
      parameters: [
        param('query page', int),
        param('query sort'),
        param('query where', {}, { schema: undefined, content: { 'application/json': { schema: shape({}) } } }),
        param('header X-By', { ...text, default: 'me' }, { required: true }),
      ],
      requestBody: { content: { 'application/json': { schema: shape({ ids: listOf(int) }) }, 'text/csv': {} } },
    },
  })
  const description = await loadDescription('file:///api.json', async (url) => ({
    url,
    value,
    hasFarReferences: false,
  }))
  const schemas = new Schemas(description)
  const supplied = { header: new Set<string>(), query: new Set<string>(), cookie: new Set<string>() }
  const signature = signatureOf(description.operations[0] as Operation, schemas, supplied)
  const toRequest = compileRequest(signature, schemas, {
    supplied,
    emptyBody: 'none',
    maxJsonDepth: 9,
    allowsUnchecked: false,
  })
  const given = Object.freeze({ page: '2', sort: null, where: { a: 1 }, requestBody: Object.freeze({ ids: '[1]' }) })
  const { args, request } = await toRequest(given)
  expect(args).toEqual({
    page: 2,
    where: { a: 1 },
    'X-By': 'me',
    requestBody: { ids: [1] },
    _contentType: 'application/json',
  })
  expect(request).toMatchObject({
    path: '/x?page=2&where=%7B%22a%22%3A1%7D',
    headers: { 'x-by': 'me' },
    body: '{"ids":[1]}',
  })
})
