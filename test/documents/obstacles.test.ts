import { expect, test } from 'vitest'
import { scratch } from '../support/files.ts'
import { documentOf, int, listOf, named, param, shape, takes, text } from '../support/openapi.ts'
import { run } from '../support/process.ts'

async function warningsOf(document: object, ...flags: string[]) {
  const path = scratch().write('api.json', document)
  const { code, stdout } = await run(['check', path, '--base-url', 'http://127.0.0.1', '--all', ...flags])
  expect(code).toBe(0)
  return stdout.split('\n').filter((line) => line.startsWith('warning: '))
}

const needs = (schema: unknown, required = true) => ({ parameters: [param('query a', schema as object, { required })] })

test('check warns of each operation that no call can satisfy, and of no other', async () => {
  const schemas = {
    Endless: shape({ next: named('Endless') }, 'next'),
    Chain: { oneOf: [shape({ next: named('Chain') }, 'next'), text] },
  }
  const hopeless = [
    needs({ ...int, minimum: 5, maximum: 1 }),
    needs({ ...text, enum: ['long'], maxLength: 2 }),
    needs({ ...text, oneOf: [int, listOf(int)] }),
    takes(shape({ tags: { ...listOf({ not: {} }), minItems: 1 } }, 'tags')),
    takes(named('Endless')),
    takes(shape({ a: text }), 'application/x-protobuf'),
  ]
  const sound = [needs(false, false), takes(named('Chain')), takes({ ...text, format: 'binary' }, 'application/cbor')]
  const operations = Object.fromEntries([...hopeless, ...sound].map((one, index) => [`POST /${index}`, one]))
  const warnings = await warningsOf(documentOf(operations, { components: { schemas } }))
  expect(warnings.map((line) => /POST \/(\d): (No value fits|A body cannot)/.exec(line)?.[1])).toEqual([...'012345'])
})

test.each([
  [[], '"lock", or "app" and "user", required by 2 operations'],
  [['--credential', 'app=k1'], '"lock", or "user", required by 2 operations'],
  [['--credential', 'lock=k1'], undefined],
  [['--header', 'Authorization: Bearer k1'], undefined],
  [['--credential', 'app=k1', '--header', 'X-User: k2'], undefined],
  [['--include', 'GET /open'], undefined],
])('with %j, check misses the credential for %s', async (flags, missing) => {
  const key = (name: string) => ({ type: 'apiKey', in: 'header', name })
  const securitySchemes = { lock: { type: 'http', scheme: 'bearer' }, app: key('X-App'), user: key('X-User') }
  const document = documentOf(
    { 'GET /a': {}, 'GET /b': {}, 'GET /open': { security: [] }, 'GET /either': { security: [{ lock: [] }, {}] } },
    { components: { securitySchemes }, security: [{ lock: [] }, { app: [], user: [] }] },
  )
  expect(await warningsOf(document, ...flags)).toEqual(missing ? [expect.stringContaining(missing)] : [])
})
