import { expect, test } from 'vitest'
import { json, type Reply, startBackend, write } from '../support/backend.ts'
import { clientOf, envelopeOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, callOnce, holderOf } from '../support/gateway.ts'
import { documentOf } from '../support/openapi.ts'
import { run, start } from '../support/process.ts'

/** Every secret holds this word, so that one search finds any of them, in any encoding but base64. */
const MARK = 'hush'
const secret = (name: string) => `${name}/${MARK}+1`
const BASE64 = [btoa(`ana:${secret('password')}`), btoa(`gateway:${encodeURIComponent(secret('client'))}`)]

const securitySchemes = {
  header: { type: 'apiKey', in: 'header', name: 'X-Zoo' },
  query: { type: 'apiKey', in: 'query', name: 'zoo' },
  cookie: { type: 'apiKey', in: 'cookie', name: 'zoo' },
  basic: { type: 'http', scheme: 'basic' },
  bearer: { type: 'http', scheme: 'bearer' },
  oauth: { type: 'oauth2', flows: {} },
}
const TOOLS = ['basic', 'bearer', 'oauth']
const operations = TOOLS.map((name) => [
  `GET /${name}`,
  { operationId: name, security: [{ header: [], query: [], cookie: [], [name]: [] }] },
])
const document = documentOf(Object.fromEntries(operations), { components: { securitySchemes } })

/** An answer that quotes all of its request, as careless servers do. */
const quoting =
  (status: number, rewrite = (text: string) => text): Reply =>
  (response, { url, headers, text }) => {
    const quoted = { location: `http://other.localhost${url}`, link: `<${url}>; rel="next"` }
    write(response, json(rewrite(JSON.stringify({ error: text, url, headers })), status, quoted))
  }

test('no secret shows in logs, errors, dry runs or results', async () => {
  const backend = await startBackend()
  const publisher = await startBackend(json(document))
  const tokens = await startBackend(quoting(400))
  const redis = await startBackend()
  const zoo = {
    openapi: `http://ana:${MARK}@127.0.0.1:${publisher.port}/zoo.json?signature=${MARK}`,
    document_headers: { 'X-Reader': secret('reader') },
    base_url: `${backend.url}/\${env.BOT_TOKEN}?api_key=${MARK}-in-url`,
    headers: { 'X-Api-Secret': secret('literal'), 'X-Pass': 'Token ${env.ZOO_PASS}' },
    credentials: {
      ...Object.fromEntries(['header', 'query', 'cookie', 'bearer'].map((name) => [name, secret(name)])),
      basic: { username: 'ana', password: secret('password') },
      oauth: { client_id: 'gateway', client_secret: secret('client'), token_url: `${tokens.url}/?${MARK}` },
    },
  }
  const settings = {
    redis: `redis://:${MARK}@127.0.0.1:${redis.port}`,
    consumers: { bot: holderOf(`${MARK}-key`, { zoo: { rate_limit: '1000/hour' } }) },
  }
  const files = scratch()
  const config = ['--config', files.write('ferrule.yaml', { ...settings, apis: { zoo } })]
  const env = { BOT_TOKEN: `${MARK}-in-path`, ZOO_PASS: secret('variable') }
  const gateway = await start(['serve', ...config], { env })
  const mcp = clientOf(gateway.url, bearer(`${MARK}-key`))
  const shown = [(await mcp.request('tools/list')).raw, (await mcp.call('oauth')).raw]
  shown.push((await clientOf(gateway.url, bearer(`${MARK}-wrong`)).call('basic')).raw)

  tokens.reply = json({ access_token: secret('access') })
  const likePhp = (text: string) => text.replaceAll('/', '\\/')
  const faults: Reply[] = [quoting(401), quoting(500, likePhp), quoting(302), (response) => response.destroy()]
  for (const reply of faults) {
    backend.reply = reply
    for (const tool of TOOLS) shown.push((await mcp.call(tool)).raw)
  }

  backend.reply = quoting(403)
  const commands = [
    ['check'],
    ['tools', '--json'],
    ['call', 'basic'],
    ...TOOLS.map((tool) => ['call', tool, '--dry-run']),
  ]
  for (const args of commands) shown.push(JSON.stringify(await run([...args, ...config], { env })))

  publisher.reply = quoting(500)
  gateway.child.kill('SIGHUP')
  await gateway.waitFor(/answered 500/)
  files.write('ferrule.yaml', { ...settings, apis: { zoo: { ...zoo, base_url: `ftp://${MARK}` } } })
  await gateway.waitFor(/base_url: Expected/)
  shown.push(JSON.stringify(await run(['serve', ...config], { env })), gateway.stdout, gateway.stderr)

  const everything = shown.join('\n')
  expect(everything.match(new RegExp(`.{0,60}(${MARK}|${BASE64.join('|').replaceAll('+', '\\+')})`, 'g'))).toBeNull()
  // The secrets did travel, and the places where they would have shown were reached.
  expect(JSON.stringify(backend.requests[0]?.headers)).toContain(BASE64[0])
  for (const words of [
    'zoo=***',
    'authorization: Basic ***',
    'its token endpoint answered 400',
    'Redis is out of reach',
  ]) {
    expect(everything).toContain(words)
  }
})

const LONG = 'zoo/0123456789+abc'
const keyIn = (name: string) => ({ type: 'apiKey', in: 'header', name })

async function echoOf(scheme: object, api: object, data: unknown) {
  const root = { security: [{ it: [] }], components: { securitySchemes: { it: scheme } } }
  const { result } = await callOnce('GET /birds', {}, {}, { root, api, reply: json({ data }) })
  return envelopeOf(result).data.data
}

test.each([
  [keyIn('X-Zoo'), { credentials: { it: LONG } }, `is ${LONG}.`, 'is ***.'],
  [securitySchemes.bearer, { credentials: { it: LONG } }, encodeURIComponent(LONG), '***'],
  [securitySchemes.basic, { credentials: { it: 'keeper:short' } }, `Basic ${btoa('keeper:short')}`, 'Basic ***'],
  [keyIn('X-Zoo'), { headers: { Authorization: `Bearer ${LONG}` } }, `Bearer ${LONG}`, 'Bearer ***'],
])('with %j and %j, a successful answer that holds %j shows %j', async (scheme, api, echoed, shown) => {
  expect(await echoOf(scheme, api, echoed)).toBe(shown)
})

test('a successful answer does not show a token that the gateway fetched', async () => {
  const { url: token_url } = await startBackend(json({ access_token: LONG }))
  const it = { client_id: 'gateway', client_secret: 'secret', token_url }
  expect(await echoOf(securitySchemes.oauth, { credentials: { it } }, LONG)).toBe('***')
})

test.each([
  ['a weak password', securitySchemes.basic, { credentials: { it: 'ana:password' } }, 'password'],
  ['a number', keyIn('X-Zoo'), { credentials: { it: '123456789012' } }, 123456789012],
  ["a client's id", keyIn('Client-Id'), { credentials: { it: LONG } }, LONG],
  ["a user's address", keyIn('X-Zoo'), { headers: { 'X-Auth-Email': 'ana@zoo.localhost' } }, 'ana@zoo.localhost'],
])('%s may well be data, and stays in a successful answer', async (_, scheme, api, data) => {
  expect(await echoOf(scheme, api, data)).toBe(data)
})
