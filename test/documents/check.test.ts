import { dump } from 'js-yaml'
import { expect, test } from 'vitest'
import { scratch } from '../support/files.ts'
import { documentOf, gives, named, param, shape, takes, text, ZOO } from '../support/openapi.ts'
import { run } from '../support/process.ts'
import { OK, servePortably, swaggerOf, writeAll } from './support.ts'

async function check(document: unknown, ...flags: string[]) {
  const path = writeAll({
    'api.yaml': typeof document === 'string' ? document : dump(document, { skipInvalid: true, noRefs: true }),
  })
  const { code, stdout, stderr } = await run(['check', path, '--base-url', 'http://127.0.0.1', ...flags])
  return { code, lines: (stdout + stderr).replaceAll(path, 'api.yaml').trim().split('\n'), path }
}

const SKIPPED: [operation: object, reason: string][] = [
  [{ parameters: [{ $ref: '#/components/parameters/Absent' }] }, 'Absent" points to nothing. Correct it'],
  [{ parameters: [{ $ref: 'absent.yaml' }] }, 'a file that cannot be read'],
  [{ parameters: [{ $ref: '#/x-loop' }] }, 'never reaches an object'],
  [{ parameters: [{ $ref: '#/x-inside' }] }, 'never reaches an object'],
  [{ parameters: [{ in: 'query', required: true }] }, 'has no name. Give it one'],
  [{ parameters: [param('body bird')] }, 'or a requestBody'],
  [{ parameters: [param('header a b', text, { required: true })] }, 'not a valid header name'],
  [{ parameters: param('query a') }, 'must be a list'],
  [{ requestBody: { $ref: '#/components/requestBodies/Absent' } }, 'points to nothing'],
]

const WARNED: [operation: object, place: string, reason: string][] = [
  [{ parameters: [param('path id')] }, '', 'The path has no {id}'],
  [{ parameters: [param('query ')] }, '/parameters/0', 'has no name, so it is left out'],
  [{ parameters: [param('header Authorization')] }, '/parameters/0', 'Send it through "credentials"'],
  [{ parameters: [param('query a', text, { style: 'matrix' })] }, '/parameters/0', 'so "form" is used'],
  [{ parameters: [param('query a', { type: 'money' })] }, '/parameters/0/schema', 'The type "money" is ignored'],
  [{ parameters: [param('query a', { pattern: '(?i)a' })] }, '/parameters/0/schema', 'Rewrite it in ECMAScript'],
  [{ parameters: [param('query a', { maximum: 'n/a' })] }, '/parameters/0/schema', '"maximum" is ignored'],
  [{ requestBody: { content: {} } }, '/requestBody', 'Give it a media type'],
  [{ responses: { 200: { $ref: '#/absent' } } }, '/responses/200', 'Response 200 is ignored'],
  [gives(named('Absent')), '/responses/200/content/application~1json/schema', 'A schema is left open'],
]

const withEach = (cases: [object, ...string[]][]) =>
  documentOf(
    { ...Object.fromEntries(cases.map(([operation], index) => [`POST /${index}`, operation])), 'GET /sound': {} },
    { 'x-loop': { $ref: '#/x-loop' }, 'x-inside': { $ref: '#/x-inside/a' } },
  )
const lineAbout = (lines: string[], pointer: string) => lines.find((line) => line.includes(` ${pointer}: `))

test('an operation whose request is unclear is skipped, with its place and reason', async () => {
  const { code, lines, path } = await check(withEach(SKIPPED))
  for (const [index, [, reason]] of SKIPPED.entries()) {
    expect(lineAbout(lines, `#/paths/~1${index}/post`)).toMatch(new RegExp(`^error: api.yaml:\\d+ .*${reason}`))
  }
  expect([code, lines.at(-1)]).toEqual([1, `${SKIPPED.length} errors, 0 warnings.`])
  expect((await servePortably({ api: { openapi: path } })).tools).toMatchObject([{ name: 'get_sound' }])
})

test('a flaw that leaves the request clear is a warning, and costs no tool', async () => {
  const { code, lines, path } = await check(withEach(WARNED))
  for (const [index, [, place, reason]] of WARNED.entries()) {
    expect(lineAbout(lines, `#/paths/~1${index}/post${place}`)).toContain(reason)
  }
  expect([code, lines.at(-1)]).toEqual([0, `0 errors, ${WARNED.length} warnings.`])
  expect((await servePortably({ api: { openapi: path } })).tools).toHaveLength(WARNED.length + 1)
})

test.each([
  [
    'a misspelt method',
    documentOf({}, { paths: { '/x': { gte: OK } } }),
    'error: api.yaml:7 #/paths/~1x/gte: "gte" under /x',
  ],
  [
    'a requestBody in Swagger',
    swaggerOf({ 'POST /x': takes(text) }),
    'error: api.yaml:6 #/paths/~1x/post: POST /x is skipped',
  ],
  ['a path that goes on after a #', documentOf({ 'POST /#env/birds/{id}': {} }), 'is skipped. Its path goes on'],
  ['two bodies', swaggerOf({ 'POST /x': { parameters: [param('body a'), param('body b')] } }), '"b" alone is sent'],
])('%s does not go unnoticed', async (_, document, line) => {
  expect((await check(document)).lines).toContainEqual(expect.stringContaining(line))
})

test('a flaw in another file is placed there', async () => {
  const document = documentOf({ 'POST /x': takes({ $ref: 'bird.yaml' }) })
  const path = writeAll({ 'api.json': document, 'bird.yaml': 'properties:\r\n  mass:\r\n    type: grams\r\n' })
  expect((await run(['check', path])).stdout).toMatch(
    /bird.yaml:2 #\/properties\/mass: The type "grams".*Set base_url/s,
  )
})

test('a repeated warning is counted, unless all are asked for', async () => {
  const document = withEach(Array.from({ length: 10 }, () => [takes(shape({ a: { enum: [] } }))]))
  const warningsIn = ({ lines }: { lines: string[] }) => lines.filter((line) => /^(warning| {2}The same)/.test(line))
  expect(warningsIn(await check(document)).slice(3)).toEqual(['  The same in 7 more places; --all lists them.'])
  expect(warningsIn(await check(document, '--all'))).toHaveLength(10)
})

test('the security schemes and the size of the list are shown', async () => {
  const key = { type: 'apiKey', in: 'header', name: 'Authorization', description: 'Put "token"\nin front.' }
  const { lines } = await check({ ...ZOO, components: { securitySchemes: { key } } })
  expect(lines).toContain('Security scheme "key": an API key in the header "Authorization". Put "token" in front.')
  expect(lines.at(-2)).toMatch(/^2 tools; the list is \d+ B, about \d+ tokens/)
})

const aliases = Array.from({ length: 40 }, (_, index) => `k${index + 1}: &a${index + 1} [*a${index}, *a${index}]`)

test.each([
  ['api.yaml', 'openapi: 3.0.0\npaths: {}\n  info: {}', 'api.yaml:3: Not valid YAML'],
  ['api.yaml', '```yaml\nopenapi: 3.0.0\n```', 'Remove the Markdown fence'],
  ['api.yaml', '// The zoo\n{\n"openapi": "3.0.0"\n}', 'Remove the comment'],
  ['api.yaml', 'openapi:\u00a03.0.0\npaths: {}', 'non-breaking spaces'],
  ['api.yaml', '', 'api.yaml: '],
  ['api.yaml', 'asyncapi: 3.0.0', 'not an OpenAPI document'],
  ['api.yaml', 'openapi: 4.0.0', '"4.0.0" is not supported'],
  ['api.yaml', 'openapi: 3.0.0\npaths: [/x]', '"paths" must map'],
  ['api.yaml', `openapi: 3.0.0\nk0: &a0 []\n${aliases.join('\n')}`, 'aliases'],
])('an unreadable %s is refused with the cause (%#)', async (name, content, message) => {
  await expect(servePortably({ api: { openapi: writeAll({ [name]: content }) } })).rejects.toThrow(message)
})

test('data nested past the end of the stack does no harm', async () => {
  const document = JSON.stringify(withEach([[{ parameters: [{ $ref: 'absent.json' }], 'x-deep': 'DEEP' }]]))
  const path = writeAll({ 'api.json': document.replace('"DEEP"', '['.repeat(100_000) + ']'.repeat(100_000)) })
  expect((await run(['check', path])).stdout).toMatch(/api.json#\/paths\/~10\/post: .*1 tool;/s)
})

test('tools says that there are warnings, so that a misread schema does not pass in silence', async () => {
  const document = documentOf({ 'GET /birds': { parameters: [param('query mass', { type: 'grams' })] } })
  const { stderr } = await run(['tools', scratch().write('zoo.json', document)])
  expect(stderr).toContain('"ferrule check" lists')
})
