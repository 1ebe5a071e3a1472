import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')
const schema = JSON.parse(read('config.schema.json'))
const validate = new Ajv({ strict: false }).compile(schema)

test.each([
  [{ empty_body: '${env.EMPTY_BODY}' }, true],
  [{ empty_body: 'jsn' }, false],
  [{ alowed_hosts: ['a'] }, false],
  [{ allowed_hosts: [] }, false],
  [{ credentials: { oauth: { client_id: 'a', client_secrt: 'b' } } }, false],
  [{ openapi: undefined }, false],
])('the JSON Schema finds %j valid: %s', (api, isValid) => {
  expect(validate({ apis: { zoo: { openapi: 'zoo.yaml', ...api } } })).toBe(isValid)
})

test('the reference is what "npm run docs" writes', () => {
  const written = execFileSync(process.execPath, ['--import', 'tsx', 'scripts/config-reference.ts'], {
    encoding: 'utf8',
  })
  expect(read('docs/config-reference.md')).toBe(written)
})
