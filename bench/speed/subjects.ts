import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { transformSync } from 'esbuild'
import { type Child, freePort, LOOPBACK, start, startServer } from '../support/child.ts'
import { pinned } from '../support/machine.ts'
import { scratchFile } from '../support/scratch.ts'
import { httpClient, passThroughClient, peerClient, statelessClient, stdioClient } from './clients.ts'
import type { Subject } from './load.ts'
import type { Endpoint } from './mcp.ts'
import { options } from './options.ts'
import { SHOP_DOCUMENT } from './shop.ts'

export interface Server {
  child: Child
  endpoint: Endpoint
}

export const SHOP = scratchFile('shop.json', JSON.stringify(SHOP_DOCUMENT))

export function pathOf(relative: string): string {
  return fileURLToPath(new URL(relative, import.meta.url))
}

export function nodeCommand(...args: string[]): string[] {
  return pinned([process.execPath, ...args])
}

export function ferruleCommand(...args: string[]): string[] {
  const profiling = options.profile ? ['--cpu-prof', `--cpu-prof-dir=${options.profile}`] : []
  return nodeCommand(...profiling, pathOf('../../dist/cli/main.js'), ...args)
}

async function serve(command: string[]): Promise<Server> {
  const port = await freePort()
  return { child: await startServer([...command, '--port', `${port}`], port), endpoint: { port, path: '/mcp' } }
}

export function serveFerrule(document: string, backendUrl: string, ...flags: string[]): Promise<Server> {
  return serve(ferruleCommand('serve', document, '--base-url', backendUrl, ...flags))
}

export function servePeer(document: string, backendUrl: string): Promise<Server> {
  const program = pathOf('../node_modules/@ivotoby/openapi-mcp-server/bin/mcp-server.js')
  const flags = ['--transport', 'http', '--host', LOOPBACK, '--verbose', 'false']
  return serve(nodeCommand(program, ...flags, '--openapi-spec', document, '--api-base-url', backendUrl))
}

export function ferrule(...flags: string[]): Subject {
  return async (backendUrl) => {
    const { child, endpoint } = await serveFerrule(SHOP, backendUrl, ...flags)
    return httpClient(child, endpoint)
  }
}

export const statelessFerrule: Subject = async (backendUrl) => {
  const { child, endpoint } = await serveFerrule(SHOP, backendUrl)
  return statelessClient(child, endpoint)
}

export const stdioFerrule: Subject = (backendUrl) =>
  stdioClient(start(ferruleCommand('serve', SHOP, '--base-url', backendUrl, '--stdio'), { piped: true }))

export const peer: Subject = async (backendUrl) => {
  const { child, endpoint } = await servePeer(SHOP, backendUrl)
  return peerClient(child, endpoint)
}

export const passThrough: Subject = async (backendUrl) => {
  // Plain JavaScript, as the other two are. It runs from a scratch folder, so it is told where undici is.
  const source = readFileSync(pathOf('pass-through.ts'), 'utf8').replace(
    "'undici'",
    `'${import.meta.resolve('undici')}'`,
  )
  const script = scratchFile('pass-through.mjs', transformSync(source, { loader: 'ts' }).code)
  const port = await freePort()
  return passThroughClient(await startServer(nodeCommand(script, backendUrl, `${port}`), port), port)
}
