import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from 'vitest'
import { CONSOLE_LINK } from '../operations/setup.ts'
import { startBackend } from '../support/backend.ts'
import { connect } from '../support/official-clients.ts'
import { ZOO } from '../support/openapi.ts'
import { launch } from '../support/process.ts'
import { openConsole } from './browser.ts'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const exec = promisify(execFile)

/** A user's project, outside the checkout, with the packed package installed. */
let project: string

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'ferrule-'))
  // Packing builds, so it is done in a copy: other tests are running what is built in the checkout.
  const copy = join(folder, 'copy')
  cpSync(ROOT, copy, {
    recursive: true,
    filter: (path) => !/(^|\/)(\.git|\.cache|dist|node_modules)$/.test(path.slice(ROOT.length)),
  })
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'))
  project = join(folder, 'project')
  mkdirSync(project)
  await exec('npm', ['pack', '--pack-destination', project], { cwd: copy })
  const [tarball] = readdirSync(project)
  writeFileSync(join(project, 'package.json'), '{"type":"module"}')
  writeFileSync(join(project, 'zoo.json'), JSON.stringify(ZOO))
  // With --engine-strict, a dependency that does not support this Node is an error.
  const flags = ['--engine-strict', '--prefer-offline', '--no-audit', '--no-fund']
  await exec('npm', ['install', ...flags, `./${tarball}`], { cwd: project })
  return () => rmSync(folder, { recursive: true, force: true })
}, 300_000)

const ferrule = (...args: string[]) =>
  launch(join(project, 'node_modules/.bin/ferrule'), [...args, '--port', '0'], { cwd: project })

test('the package holds the build and no tests or sources', () => {
  const files = readdirSync(join(project, 'node_modules/ferrule-mcp'), { recursive: true, encoding: 'utf8' })
  expect(files).toEqual(expect.arrayContaining(['LICENSE', 'config.schema.json', 'dist/index.d.ts']))
  expect(files.filter((file) => /^(src|test|bench)\b|^dist\/.*\.test\./.test(file))).toEqual([])
})

test('ferrule demo prints settings that a client can use', async () => {
  const [settings] = await ferrule('demo').waitFor(/\{"mcpServers".*\}/)
  const [server] = Object.values<{ url: string }>(JSON.parse(settings).mcpServers)
  const client = await connect('sdk 1.x', server as { url: string })
  const { tools } = await client.listTools()
  const read = tools.find(({ annotations, inputSchema }) => annotations?.readOnlyHint && !inputSchema.required?.length)
  expect((await client.callTool({ name: `${read?.name}` })).isError).toBeFalsy()
})

test('the console plays a call', async () => {
  const [, link = ''] = await ferrule('demo').waitFor(CONSOLE_LINK)
  const { button, card } = await openConsole(link)
  await button('Call').click()
  await expect.poll(() => card('Tool result').innerText()).toContain('Eurasian wren')
})

test('ferrule serve calls a backend', async () => {
  const backend = await startBackend()
  const [, url = ''] = await ferrule('serve', 'zoo.json', '--base-url', backend.url).waitFor(/ at (http[^"\s]+)/)
  await (await connect('client 2.x, 2026-07-28', { url })).callTool({ name: 'add' })
  expect(backend.requests).toMatchObject([{ method: 'POST', url: '/birds' }])
})

const PROGRAM = `
import { createRequire } from 'node:module'
import { createGateway, FerruleError, type GatewayConfig } from 'ferrule-mcp'

const apis = { zoo: { openapi: 'zoo.json', base_url: 'http://127.0.0.1:1' } }
const config: GatewayConfig = { listen: { port: 0 }, log_level: 'silent', apis }
const gateway = await createGateway(config)
const { status } = await fetch(await gateway.listen() + '/readyz')
await gateway.close()
// @ts-expect-error: the types know the config's keys.
const error = await createGateway({ apis, lisen: {} }).catch((error) => error)
const schema = createRequire(import.meta.url)('ferrule-mcp/config.schema.json')
console.log(JSON.stringify([status, error instanceof FerruleError, schema.required]))
`

test('a TypeScript program compiles against the library, runs, and ends by itself', async () => {
  writeFileSync(join(project, 'program.ts'), PROGRAM)
  const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')]
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2022', ...types]
  const tsc = launch(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'program.ts'], { cwd: project })
  expect([await tsc.closed, tsc.stdout]).toEqual([0, ''])
  expect((await exec(process.execPath, ['program.js'], { cwd: project })).stdout).toBe('[200,true,["apis"]]\n')
})
