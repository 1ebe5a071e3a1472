import { readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import { load } from 'js-yaml'
import { expect, test } from 'vitest'

interface Schema {
  properties?: Record<string, Schema>
  additionalProperties?: Schema | false
  anyOf?: Schema[]
  default?: unknown
}

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')
const schema: Schema = JSON.parse(read('config.schema.json'))
const validate = new Ajv({ strict: false }).compile(schema)

test.each(['config', 'access', 'migrating'])('the JSON Schema takes the examples in docs/%s.md', (page) => {
  const examples = Array.from(read(`docs/${page}.md`).matchAll(/```yaml\n(.*?)```/gs), ([, text]) => load(text))
  expect(examples).not.toEqual([])
  for (const example of examples) expect(validate(example) || validate.errors).toBe(true)
})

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

/** Each innermost key, with `*` for a name that the user picks, and its default where that is a single value. */
function keysOf(node: Schema, path: string[] = []): [string, string | undefined][] {
  const inner = [node, ...(node.anyOf ?? [])].flatMap(({ properties = {}, additionalProperties }) => [
    ...Object.entries(properties).flatMap(([key, child]) => keysOf(child, [...path, key])),
    ...(additionalProperties ? keysOf(additionalProperties, [...path, '*']).filter(([key]) => !key.endsWith('*')) : []),
  ])
  const isSingle = node.default !== undefined && typeof node.default !== 'object'
  return inner.length > 0 ? inner : [[path.join('.'), isSingle ? String(node.default) : undefined]]
}

test('the reference has every key, with its default, and no other', () => {
  const [, reference = ''] = /^## Reference$(.*?)^## /ms.exec(read('docs/config.md')) ?? []
  const documented = reference.split(/^### /m).flatMap((section) => {
    const above = /^`(.*)`/.exec(section)?.[1]
    return Array.from(section.matchAll(/^\| `(.+?)` +\|(?: `(.+?)`)?/gm), ([, key, value]) => [
      (above ? `${above}.${key}` : key).replace(/<\w+>/g, '*'),
      value,
    ])
  })
  expect(Object.fromEntries(documented)).toStrictEqual(Object.fromEntries(keysOf(schema)))
})
