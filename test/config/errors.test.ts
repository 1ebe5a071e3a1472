import { describe, expect, test } from 'vitest'
import { createGateway } from '../../src/index.ts'
import { scratch } from '../support/files.ts'
import { ZOO } from '../support/openapi.ts'
import { run } from '../support/process.ts'

const securitySchemes = {
  token: { type: 'apiKey', in: 'header', name: 'X-Token' },
  login: { type: 'http', scheme: 'basic' },
  oauth: { type: 'oauth2', flows: {} },
}
const document = { ...ZOO, servers: [{ url: 'http://127.0.0.1:1' }], components: { securitySchemes } }

/** Three lines, so whatever follows starts on line 4. */
const HEAD = 'apis:\n  zoo:\n    openapi: zoo.json\n'
const KEY = `"sha256:${'a'.repeat(64)}"`

async function failureOf(config: string) {
  const { write, folder } = scratch()
  write('zoo.json', document)
  const error = await createGateway(write('ferrule.yaml', config)).then(
    (gateway) => gateway.close(),
    (failure) => failure,
  )
  expect(error).toMatchObject({ name: 'FerruleError' })
  return error.message.replaceAll(`${folder}/`, '')
}

describe('a mistake is told with its file, its line and the remedy', () => {
  test.each([
    ['alowed_hosts: [a]', 'apis.zoo.alowed_hosts: Unknown key. Did you mean "allowed_hosts"?'],
    ['colour: red', 'The keys here are: openapi, mcp'],
    ['allowed_hosts: []', 'List the hosts, or remove the key.'],
    ['allowed_hosts:', 'This key has no value. Expected a list'],
    ['allowed_hosts: a.example.com', 'Expected a list, such as [a, b].'],
    ['allowed_hosts: ["https://a.example.com"]', 'not a URL'],
    ['allowed_hosts: ["*"]', 'Expected a host such as'],
    ['allowed_hosts: ["a.example.com, b.example.com"]', 'Expected a host such as'],
    ['allowed_hosts: [*.example.com]', 'Put quotes round a value that starts with *'],
    ['base_url: zoo.example.com', 'Expected an http or https URL'],
    ['base_url: https://me:pw@zoo.example.com', 'without user info'],
    ['base_url: https://me@example.com/${http_x_tenant}', 'without user info'],
    ['base_url: https://example.com:http/${http_x_tenant}', 'Expected an http or https URL'],
    ['base_url: https://${http_x_region}.example.com', 'needs allowed_hosts'],
    ['base_url: http://127.0.0.1:${http_x_port}', 'needs allowed_hosts'],
    ['base_url: https://example.com/?tenant=${http_x_tenant}', 'the whole URL, or part of its host, port or path'],
    ['base_url: https://{region}.example.com', 'Put the value in place of {name}'],
    ['base_url: https://example.com/{version}/${http_x_tenant}', 'Put the value in place of {name}'],
    ['credentials: { token: $PATH }', 'Write ${env.PATH}'],
    ['headers: { Authorization: Bearer $PATH }', 'Write ${env.PATH}'],
    ['headers: { X-Key:abc }', 'Put a space after the colon'],
    ['overlays: [gone.yaml]', 'apis.zoo.overlays[0]: '],
    ['headers: { X-Key: "${env.ZOO_UNSET}" }', 'The environment variable ZOO_UNSET is not set.'],
    ['headers: { X-Key: ${env.PATH} }', 'holds ${'],
    ['headers: { X-Key: "${ZOO_KEY}" }', 'A variable is ${env.NAME}'],
    ['headers: { X-Tenant: $http_x_tenant }', 'This one lacks its braces.'],
    ['headers: { X-Key: a, x-key: b }', 'A header is given twice.'],
    ['headers: { "X Key": a }', 'This is not a header name.'],
    ['headers: { X-Key: "a\\nb" }', 'line break'],
    ['headers: { Content-Length: 1 }', 'The HTTP client sets this header itself.'],
    ['headers: { Accept: text/plain, text/html }', 'apis.zoo.headers.text/html'],
    ['timeout: 30', 'a time with its unit, such as 300ms'],
    ['timeout: 1,5s', 'a time with its unit'],
    ['timeout: "${http_x_timeout}"', 'only in base_url and headers'],
    ['max_response_size: 10 megs', 'a size such as 512KiB'],
    ['empty_body: yes', 'Expected one of: none, json.'],
    ['credentials: { tokn: abc }', 'no such security scheme. Did you mean "token"?'],
    ['credentials: { token: "" }', 'This is empty.'],
    ['credentials: { login: ana }', 'needs "user:password"'],
    ['credentials: { token: { username: a, password: b } }', 'suit only a basic scheme'],
    ['credentials: { token: { client_id: a, client_secret: b } }', 'suits only an OAuth or bearer scheme'],
    ['credentials: { oauth: { client_id: a, client_secrt: b } }', 'Did you mean "client_secret"?'],
    ['credentials: { oauth: { client_id: a, client_secret: b } }', 'Set "token_url".'],
    ['credentials: { oauth: { client_id: a, client_secret: b, grant: token_exchange } }', 'admitted by "oauth"'],
    ['overlays: ["ftp://example.com/a.yaml"]', 'Expected a path, or an http or https URL.'],
    ['tls: { cert: a.pem }', 'Give both cert and key'],
    ['tls: { ca: zoo.json }', 'This is not a PEM file.'],
    ['tls: { ca: missing.pem }', 'There is no such file.'],
    ['openapi: other.json', 'duplicated mapping key'],
  ])('in an API: %s', async (line, words) => {
    const message = await failureOf(`${HEAD}    ${line}\n`)
    expect(message).toMatch(/^ferrule\.yaml:4: /)
    expect(message).toContain(words)
  })

  test.each([
    ['listen: { port: 80800 }', 'a whole number from 0 to 65535'],
    ['listen: { host: "0.0.0.0:8080" }', 'without a port'],
    ['redis: localhost:6379', 'such as redis://'],
    ['admin: null', 'Write "admin: {}" to turn it on'],
    ['servers: {}', 'Name at least one server'],
    ['servers: { zo: {} }', 'There is no API named "zo". Did you mean "zoo"?'],
    ['servers: { "my zoo": {} }', 'A name has only letters'],
    ['servers: { zoo: { public: no } }', 'Expected true or false.'],
    ['servers: { zoo: { apis: { zoo: { exclude: [POST /bird] } } } }', 'Did you mean "POST /birds"?'],
    ['servers: { zoo: { apis: { zoo: { include: [] } } } }', 'would serve nothing'],
    ['servers: { zoo: { tools: { ad: { scopes: [write] } } } }', 'no such tool. Did you mean "add"?'],
    ['servers: { zoo: { tools: { add: { name: list } } } }', 'Another tool is named "list" already.'],
    ['servers: { zoo: { tools: { add: { scopes: ["read write"] } } } }', 'with no spaces'],
    ['servers: { zoo: { tools: { add: { rate_limit: 10 } } } }', 'a rate such as 10/second'],
    ['servers: { zoo: { tools: { list: { select: "[" } } } }', 'servers.zoo.tools.list.select'],
    ['consumers: { bot: { keys: [fer_abc] } }', 'as "ferrule key" prints it'],
    ['consumers: { bot: { subscriptions: { zo: {} } } }', 'no server named "zo"'],
    ['consumers: { bot: { client_ids: [bot] } }', 'This needs "oauth".'],
    [`consumers: { a: { keys: [${KEY}] }, b: { keys: [${KEY}] } }`, 'The consumer "a" has this too.'],
    ['oauth: {}', 'oauth.issuer: This key is missing.'],
    ['\tservers: {}', 'tab characters must not be used'],
  ])('at the top: %s', async (line, words) => {
    const message = await failureOf(`${HEAD}${line}\n`)
    expect(message).toMatch(/^ferrule\.yaml:4: /)
    expect(message).toContain(words)
  })

  test.each([
    [
      'a missing document',
      'apis:\n  zoo:\n    openapi: gone.json',
      /^ferrule.yaml:3: .*gone.json: There is no such file/,
    ],
    ['an item of a list', `${HEAD}    allowed_hosts:\n      - a\n      - http://b`, /^ferrule.yaml:6: .*hosts\[1\]/],
    ['a file with CRLF', `${HEAD}    timeout: soon\n`.replaceAll('\n', '\r\n'), /^ferrule.yaml:4: /],
    ['a key indented too little', `${HEAD}  timeout: 3s`, /^ferrule.yaml:4: apis.timeout: Expected keys/],
    ['an OpenAPI document', 'openapi: 3.0.3', /^ferrule.yaml: This is not a Ferrule config. "ferrule init/],
    ['an empty file', '', /^ferrule.yaml: /],
  ])('%s', async (_, config, want) => {
    expect(await failureOf(config)).toMatch(want)
  })
})

test.each(['*hunter2-secret', '!hunter2-secret x', '"hunter2-secret', '"${hunter2-secret"', '[hunter2-secret]'])(
  'the error for the credential %s does not quote it',
  async (written) => {
    expect(await failureOf(`${HEAD}    credentials:\n      token: ${written}\n`)).not.toContain('hunter2')
  },
)

test.each([
  [['zoo.json', '--header', 'X-Key'], "Expected --header 'Name: value'."],
  [['zoo.json', '--header', 'X-Key: a', '--header', 'x-key: b'], 'A name is given twice'],
  [['zoo.json', '--credential', 'tokn=a'], '--credential tokn: The document has no such security scheme.'],
  [['zoo.json', '--exclude', 'ad'], '--exclude: "ad" matches no operation.'],
  [['zoo.json', '--port', 'http'], '--port: Expected a whole number'],
  [['--config', 'ferrule.yaml', '--read-only'], '--read-only does not go with --config.'],
  [['zoo.json', '--config', 'ferrule.yaml'], 'Give either an OpenAPI document'],
])('serve %j names the flag', async (args, words) => {
  const { write, folder } = scratch()
  write('zoo.json', document)
  const { code, stderr } = await run(['serve', ...args], { cwd: folder })
  expect([code, stderr]).toEqual([1, expect.stringContaining(`ferrule: ${words}`)])
})

test.each([
  'credentials: { token:hunter2 }',
  'headers: { X-Key:hunter2 }',
  'credentials: { login: { username: ana, password:hunter2 } }',
])('the error for %s, where YAML reads the secret as part of a key, does not quote it', async (line) => {
  expect(await failureOf(`${HEAD}    ${line}\n`)).not.toContain('hunter2')
})
