const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` })
const json = (description: string, schema: object): object => ({
  description,
  content: { 'application/json': { schema } },
})
const body = (schema: object): object => ({ ...json('The bird.', schema), required: true })

const DIETS = ['seeds', 'insects', 'fish', 'fruit']

const id = { name: 'id', in: 'path', required: true, description: "The bird's id.", schema: { type: 'integer' } }
const missing = json('There is no such bird.', ref('Problem'))

export const AVIARY_DOCUMENT = {
  openapi: '3.1.0',
  info: { title: 'Aviary', version: '1.0', description: 'The birds of a small aviary, and their feeding.' },
  servers: [{ url: '/v1' }],
  security: [{ key: [] }],
  paths: {
    '/birds': {
      get: {
        operationId: 'list_birds',
        tags: ['birds'],
        summary: 'List the birds',
        parameters: [
          {
            name: 'hungry',
            in: 'query',
            description: 'Only hungry birds, or only fed ones.',
            schema: { type: 'boolean' },
          },
          {
            name: 'diet',
            in: 'query',
            description: 'Only birds with one of these diets.',
            explode: false,
            schema: { type: 'array', items: ref('Diet') },
          },
          { name: 'limit', in: 'query', schema: { type: 'integer', minimum: 1, maximum: 100, default: 20 } },
        ],
        responses: {
          200: json('The birds.', {
            type: 'object',
            properties: { birds: { type: 'array', items: ref('Bird') }, total: { type: 'integer' } },
            required: ['birds', 'total'],
          }),
        },
      },
      post: {
        operationId: 'add_bird',
        tags: ['birds'],
        summary: 'Add a bird to the aviary',
        requestBody: body(ref('Bird')),
        responses: { 201: json('The new bird.', ref('Bird')) },
      },
    },
    '/birds/{id}': {
      parameters: [id],
      get: {
        operationId: 'get_bird',
        tags: ['birds'],
        summary: 'Get one bird',
        responses: { 200: json('The bird.', ref('Bird')), 404: missing },
      },
      delete: {
        operationId: 'release_bird',
        tags: ['birds'],
        summary: 'Release a bird into the wild',
        responses: { 204: { description: 'It has flown.' }, 404: missing },
      },
    },
    '/birds/{id}/feed': {
      parameters: [id],
      post: {
        operationId: 'feed_bird',
        tags: ['feeding'],
        summary: 'Feed a bird',
        description: 'A bird that is not hungry refuses, with status 409.',
        responses: {
          200: json('The bird, fed.', ref('Bird')),
          404: missing,
          409: json('It is not hungry.', ref('Problem')),
        },
      },
    },
  },
  components: {
    securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Aviary-Key', description: "The keeper's key." } },
    schemas: {
      Diet: { type: 'string', enum: DIETS },
      Bird: {
        type: 'object',
        properties: {
          id: { type: 'integer', readOnly: true },
          name: { type: 'string', minLength: 1, examples: ['Pip'] },
          species: { type: 'string', examples: ['Eurasian wren'] },
          diet: ref('Diet'),
          hungry: { type: 'boolean', readOnly: true },
        },
        required: ['id', 'name', 'species', 'diet', 'hungry'],
      },
      Problem: { type: 'object', properties: { problem: { type: 'string' } } },
    },
  },
}
