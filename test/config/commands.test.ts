import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { load } from 'js-yaml'
import { expect, test } from 'vitest'
import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, type Setup, serveZoo } from '../support/gateway.ts'
import { ZOO } from '../support/openapi.ts'
import { CLI, launch, run, start } from '../support/process.ts'

async function init(name: string, document: object) {
  const { write, folder: cwd } = scratch()
  write(name, document)
  const { stdout } = await run(['init', name], { cwd })
  return { write, cwd, stdout, written: readFileSync(join(cwd, 'ferrule.yaml'), 'utf8') }
}

test('what init writes serves as it is, points editors to the schema, and is never overwritten', async () => {
  const backend = await startBackend()
  const name = 'my zoo: #1.json'
  const { cwd, written } = await init(name, { ...ZOO, servers: [{ url: backend.url }] })
  const { url } = await start(['serve', '--config', 'ferrule.yaml'], { cwd })
  await clientOf(url).call('list')
  expect([new URL(url).pathname, backend.requests.length]).toEqual(['/zoo/mcp', 1])

  const [, schema = ''] = /^# yaml-language-server: \$schema=(.*\.json)\n/.exec(written) ?? []
  expect(schema && existsSync(resolve(cwd, schema))).toBe(true)
  expect(await run(['init', name], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('exists already'),
  })
})

test("init's commented lines work once they are uncommented, whatever the document says", async () => {
  const backend = await startBackend()
  const securitySchemes = { 'api key': { type: 'apiKey', in: 'query', name: 'key', description: 'Ask.\npublic: true' } }
  const info = { title: 'The Zoo API\nlisten: {}', version: '1' }
  const document = { ...ZOO, info, security: [{ 'api key': [] }], components: { securitySchemes } }
  const { cwd, write, written, stdout } = await init('zoo.json', document)
  expect(stdout).toContain('Set base_url')
  write('ferrule.yaml', written.replace(/^ {4}# /gm, '    ').replace('https://api.example.com', backend.url))
  await run(['call', '--config', 'ferrule.yaml', 'list'], { cwd, env: { ZOO_LISTEN_API_KEY: 'k1' } })
  expect(backend.requests.map(({ url }) => url)).toEqual(['/birds?key=k1'])
})

test('the key that key prints is admitted by the lines that it prints', async () => {
  const [{ stdout }, again] = await Promise.all([run(['key', 'keeper: bot']), run(['key', 'keeper: bot'])])
  const [key = ''] = /fer_\S{43}/.exec(stdout) ?? []
  const { consumers } = load(stdout.replace('subscriptions: {}', 'subscriptions: { zoo: {} }')) as Setup
  const { as } = await serveZoo({ consumers })
  expect([Object.keys(consumers), (await as(bearer(key)).call('list')).status]).toEqual([['keeper: bot'], 200])
  expect(again.stdout).not.toContain(key)
})

test('a key is not written into the file that its lines are added to', async () => {
  const file = scratch().write('ferrule.yaml', '')
  const running = launch('sh', ['-c', '"$0" "$1" key bot >> "$2"', process.execPath, CLI, file])
  await running.waitFor(/fer_\S{43}/)
  await running.closed
  expect(readFileSync(file, 'utf8')).toMatch(/^(?!.*fer_).*sha256:/s)
})

test('a secret that is set but empty is named', async () => {
  const args = ['tools', scratch().write('zoo.json', ZOO), '--header', 'Authorization: Bearer ${env.ZOO_TOKEN}']
  expect((await run(args, { env: { ZOO_TOKEN: '' } })).stderr).toContain('ZOO_TOKEN is empty')
})
