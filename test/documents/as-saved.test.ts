import { describe, expect, test } from 'vitest'
import { json, startBackend, write } from '../support/backend.ts'
import { serveZoo, startGateway } from '../support/gateway.ts'
import { ZOO } from '../support/openapi.ts'
import { run } from '../support/process.ts'
import { writeAll } from './support.ts'

const YAML = `openapi: 3.0.3
paths:
  /birds:
    get:
      operationId: list
      parameters:
        - name: mass
          in: query
          schema:
            type: integer
`
const schemas = (...lines: string[]) => `${YAML}components:\n  schemas:\n    ${lines.join('\n    ')}\n`

async function check(location: string) {
  const { code, stdout, stderr } = await run(['check', location, '--base-url', 'http://127.0.0.1'])
  return { code, output: stdout + stderr }
}

const load = (name: string, content: string) => serveZoo({ api: { openapi: writeAll({ [name]: content }) } })

describe('JSON', () => {
  const paths = '"paths": {"/a": {"get": {"summary": "See http://zoo/*, ] */"}}}'

  test.each([
    [`// The zoo\n{"openapi": "3.0.3", ${paths}}`, 1],
    [`{\r\n"openapi": "3.0.3", /* it's "old" */\r\n${paths} // all\r\n}`, 2],
    [`{"openapi": "3.0.3",\n"tags": [],\n${paths},\n}`, 3],
  ])('%j loads with a warning', async (content, line) => {
    const openapi = writeAll({ 'api.json': content })
    const { mcp } = await serveZoo({ api: { openapi } })
    expect(await mcp.list()).toMatchObject([{ description: 'See http://zoo/*, ] */' }])
    const warning = new RegExp(`warning: .*comments and trailing commas.* line ${line}\\.`)
    expect(await check(openapi)).toEqual({ code: 0, output: expect.stringMatching(warning) })
  })

  test.each([
    ['// The zoo\n{\n"openapi": "3.0.3"\n"paths": {}}', 'api.json:4: Not valid JSON'],
    ['{\n"openapi":\u00a0"3.0.3"}', 'api.json:2: This line has a no-break space'],
  ])('%j is refused at its line', async (content, message) => {
    await expect(load('api.json', content)).rejects.toThrow(message)
  })
})

describe('a repeated YAML key', () => {
  const ref = (name: string) => `{$ref: '#/components/schemas/${name}'}`
  /** The request's parameter has the schema `name`. */
  const sending = (name: string, ...lines: string[]) => schemas(...lines).replace('type: integer', ref(name))
  const TAGS = ['Tag: {type: string}', 'Tag: {type: number}']

  test.each([
    [schemas('Tag: {type: string, enum: [a]}', "Tag: {enum: ['a'], type: string}"), '"Tag" .* lines 13 and 14'],
    [schemas('Tag: {type: string, title: A}', 'Tag: {type: string, example: b}'), '"Tag" .* lines 13 and 14'],
    [schemas('Tag:', '  example: {id: 1, id: 2}'), '"id" .* line 14'],
    [`${sending('Id', ...TAGS, 'Id: {}')}  responses: {Tags: {schema: ${ref('Tag')}}}`, '"Tag" .* lines 13 and 14'],
    [schemas('Tag: {type: string, type: number}'), '"type" .* line 13'],
    [`${YAML}      summary: Old.\n      summary: New.`, '"summary" .* lines 11 and 12'],
    [`${YAML}      responses:\n        200: {content: {}}\n        '200': {}`, '"200" .* lines 12 and 13'],
  ])('that leaves requests alone is a warning (%#)', async (content, warning) => {
    const { code, output } = await check(writeAll({ 'api.yaml': content }))
    expect([code, output]).toEqual([0, expect.stringMatching(new RegExp(`warning: .*${warning}.*1 tool`, 's'))])
  })

  test.each([
    [`${YAML}  /birds:\n    post: {}`, '"/birds" .* lines 3 and 11'],
    [`${YAML}          in: header`, '"in" .* lines 8 and 11'],
    [
      sending('Tag', 'Tag:', '  properties:', '    title: {type: string}', '    title: {type: number}'),
      'lines 15 and 16',
    ],
    [sending('Tag', 'Tag: {properties: {title: {}}}', 'Tag: {properties: {}}'), 'lines 13 and 14'],
    [sending('C', 'A: &a {type: string}', 'B: &b {type: number}', 'C: *a', 'C: *b'), 'lines 15 and 16'],
    [sending('Tags', ...TAGS, `Tags: {properties: {title: ${ref('Tag')}}}`), 'lines 13 and 14'],
    [sending('Any', ...TAGS, 'Any: {discriminator: {propertyName: a, mapping: {b: Tag}}}'), 'lines 13 and 14'],
    [sending('Any', `Tag: {allOf: [${ref('Any')}], type: a, type: b}`, 'Any: {discriminator: a}'), 'line 13'],
    [sending('Tags', 'Tag: {items: &a {type: a, type: b}}', 'Tags: {items: *a}'), 'line 13'],
  ])('that decides a request is refused with both lines (%#)', async (content, message) => {
    await expect(load('api.yaml', content)).rejects.toThrow(new RegExp(message))
  })

  test('is placed in the file that has it', async () => {
    const path = writeAll({
      'api.yaml': YAML.replace('type: integer', '$ref: mass.yaml'),
      'mass.yaml': 'type: integer\ntype: integer',
    })
    expect((await check(path)).output).toMatch(/warning: \S*mass.yaml:\d.*"type"/)
  })
})

describe('a no-break space', () => {
  test.each([
    ['type: ', 'type:\u00a0', 10],
    ['in: ', 'in:\u00a0', 8],
    ['in: ', 'in: \u00a0', 8],
    ['parameters:', 'parameters\u00a0:', 6],
    ['parameters:', 'parameters:\u00a0', 6],
    ['      operationId', '      \u00a0operationId', 5],
    ['type: integer', '{type:\u00a0integer}', 10],
  ])('with %j as %j is named with its line', async (plain, pasted, line) => {
    const loading = load('api.yaml', YAML.replace(plain, pasted))
    await expect(loading).rejects.toThrow(new RegExp(`api.yaml:${line}: .*no-break space`))
  })

  test('in prose or in quotes is text', async () => {
    const { mcp } = await load('api.yaml', `${YAML}      summary:\n        note:\u00a0a\n      tags: ["b\u00a0"]`)
    expect(await mcp.list()).toMatchObject([{ description: 'note:\u00a0a' }])
  })

  test('in a config is named too', async () => {
    const config = writeAll({ 'ferrule.yaml': 'apis:\n  zoo:\n    openapi:\u00a0zoo.yaml' })
    await expect(startGateway(config)).rejects.toThrow(/ferrule.yaml:3: .*no-break space/)
  })
})

describe('the URL of a docs page', () => {
  const ui = (script: string) => `<!DOCTYPE html><div id="swagger-ui"></div><script>${script}</script>`
  const INITIALIZED =
    '<html><script src="./swagger-ui-bundle.js"></script><script src="swagger-initializer.js"></script>'

  async function publish(page: string, others: Record<string, string> = {}) {
    const files: Record<string, string> = { '/docs/': page, ...others }
    const site = await startBackend((response, { url }) => {
      if (url === '/docs') write(response, { status: 301, headers: { location: '/docs/' } })
      else if (url === '/v1/zoo.json?a=1&b=2' || url === '/v1/zoo.json') write(response, json(ZOO))
      else write(response, files[url] ? { body: files[url] } : { status: 404 })
    })
    return { site, openapi: `${site.url}/docs` }
  }

  test.each<[string, Record<string, string>?]>([
    [ui("SwaggerUIBundle({ url: '/v1/zoo.json', oauth2RedirectUrl: '/back', validatorUrl: '/valid' })")],
    [ui('SwaggerUIBundle({ url: window.location.origin + "/v1/zoo.json" })')],
    [ui('SwaggerUIBundle({\n// url: "/old.json",\nurl: "\\/v1\\u002Fzoo.json" })')],
    [ui(`const config = JSON.parse('{"urls":[{"url":"../v1/zoo.json","name":"Zoo"}]}')`)],
    ['<html><redoc spec-url="/v1/zoo.json?a=1&amp;b=2"></redoc>'],
    [ui('var options = { "customOptions": {}, "swaggerUrl": "/v1/zoo.json" }')],
    ["<html><script>Redoc.init('/v1/zoo.json', {})</script>"],
    [INITIALIZED, { '/docs/swagger-initializer.js': 'SwaggerUIBundle({ url: "../v1/zoo.json" })' }],
    [
      INITIALIZED,
      {
        '/docs/swagger-initializer.js': '({ url: "https://sample.localhost/a.json", "configUrl" : "/config" })',
        '/config': '{"configUrl":"/config","urls":[{"url":"/v1/zoo.json","name":"zoo"}]}',
      },
    ],
  ])('leads to its document: %s', async (page, others) => {
    const { openapi } = await publish(page, others)
    expect(await (await serveZoo({ api: { openapi } })).mcp.names()).toEqual(['list', 'add'])
  })

  const EMBEDDED = JSON.stringify({ ...ZOO, info: { title: '"}', contact: { url: '/contact' } } }, null, 2)
  test.each<[string, string, Record<string, string>?]>([
    ['the page', ui(`SwaggerUIBundle({ spec: ${EMBEDDED}, dom_id: '#ui' })`)],
    ["Redoc's call", `<html><script>Redoc.init(${EMBEDDED}, {})</script>`],
    ["Redoc's state", `<html><script>const __redoc_state = {"menu":{},"spec":{"data":${EMBEDDED}}};</script>`],
    [
      'its initializer',
      INITIALIZED.replace('swagger-initializer', './swagger-ui-init'),
      { '/docs/swagger-ui-init.js': `var options = {\n  "swaggerDoc": ${EMBEDDED},\n  "customOptions": {}\n};` },
    ],
  ])('gives the document that is written into %s', async (_, page, others) => {
    const { openapi } = await publish(page, others)
    expect(await (await serveZoo({ api: { openapi } })).mcp.names()).toEqual(['list', 'add'])
  })

  test('gets a warning that names the document', async () => {
    const { site, openapi } = await publish(ui('({ url: "/v1/zoo.json" })'))
    expect((await check(openapi)).output).toContain(
      `warning: ${site.url}/v1/zoo.json#: This document was found through`,
    )
  })

  test.each([
    [ui('({ urls: [{ url: "/a.json" }, { url: "/b.json" }] })'), /several documents.*\/a\.json, .*\/b\.json/],
    [ui('({ url: "/absent.json" })'), /absent.json: Its server answered 404/],
    [ui('({ url: "/docs/" })'), /This is a web page/],
    ['<html><script>fetch({ url: "/v1/zoo.json" })</script>', /This is a web page/],
  ])('is refused where it does not settle on one: %s', async (page, message) => {
    await expect(serveZoo({ api: { openapi: (await publish(page)).openapi } })).rejects.toThrow(message)
  })

  test('leads to no other origin', async () => {
    const other = await startBackend(json(ZOO))
    const script = `<script src="${other.url}/swagger-initializer.js"></script>`
    const { openapi } = await publish(ui(`({ configUrl: "${other.url}/config", url: "${other.url}/a.json" })`) + script)
    await expect(serveZoo({ api: { openapi } })).rejects.toThrow(`another origin: ${other.url}/a.json`)
    expect(other.requests).toEqual([])
  })
})
