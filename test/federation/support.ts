import { existsSync, readFileSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { fileURLToPath } from 'node:url'
import type { GatewayConfig } from '../../src/index.ts'
import { json, type Received, startBackend, write } from '../support/backend.ts'
import { clientOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { holderOf, startGateway } from '../support/gateway.ts'

type Api = GatewayConfig['apis'][string]

export const tool = (name: string, rest = {}) => ({ name, inputSchema: { type: 'object' }, ...rest })
export const said = (text: string) => ({ content: [{ type: 'text' as const, text }] })
export const READS = { annotations: { readOnlyHint: true } }

/** Two consumers, whose keys are their names. */
export const consumersOf = (server: string) => ({
  consumers: { ana: holderOf('ana', { [server]: {} }), ben: holderOf('ben', { [server]: {} }) },
})

/** Sources on one server named `all`. */
export async function serveAll(apis: Record<string, Api>, server: object = {}, rest: Partial<GatewayConfig> = {}) {
  const selections = Object.fromEntries(Object.keys(apis).map((name) => [name, {}]))
  const { gateway, origin } = await startGateway({ apis, servers: { all: { apis: selections, ...server } }, ...rest })
  return { gateway, origin, ...clientsOf(`${origin}/all/mcp`) }
}

export function clientsOf(url: string) {
  const as = (key?: string, headers = {}) => {
    const client = clientOf(url, { ...headers, ...(key && { 'x-api-key': key }) })
    return { ...client, text: async (name: string, args = {}) => textOf((await client.call(name, args)).result) }
  }
  return { url, as, mcp: as() }
}

function isRunning(pid: number) {
  try {
    process.kill(pid, 0)
    // An orphan that has exited stays a zombie where nothing reaps it.
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

/** The config of child.mjs, and the processes that it has started. */
export function childOf(mode = 'sound', env = {}) {
  const PIDS = scratch().write('pids', '')
  const started = () => readFileSync(PIDS, 'utf8').split('\n').filter(Boolean).map(Number)
  const args = [fileURLToPath(new URL('child.mjs', import.meta.url)), mode]
  return {
    mcp: { command: process.execPath, args, env: { PIDS, ...env } },
    started,
    running: () => started().filter(isRunning),
  }
}

type Method = (
  params: ReturnType<typeof JSON.parse>,
  http: { response: ServerResponse; received: Received; id: number },
) => object | string | undefined

/**
 * A hand-written server over HTTP, with sessions. A method gives its result as a value or as JSON text, or gives
 * nothing and writes the reply itself.
 */
export async function startRaw(methods: Record<string, Method>, capabilities: object = { tools: {} }, about = {}) {
  const sessions = new Set<string>()
  let opened = 0
  const backend = await startBackend((response, received) => {
    if (received.method !== 'POST') return write(response, { status: 405 })
    if (!raw.admits(received)) return write(response, { status: 401 })
    const { id, method, params } = JSON.parse(received.text)
    const answer = (member: string, headers = {}) =>
      write(response, json(`{"jsonrpc":"2.0","id":${id},${member}}`, 200, headers))
    const session = received.headers['mcp-session-id'] as string | undefined
    if (method === 'initialize') {
      sessions.add(`s${++opened}`)
      const result = {
        protocolVersion: '2025-11-25',
        capabilities,
        serverInfo: { name: 'raw', version: '1' },
        ...about,
      }
      return answer(`"result":${JSON.stringify(result)}`, { 'mcp-session-id': `s${opened}` })
    }
    if (!session || !sessions.has(session)) return write(response, { status: session ? 404 : 400 })
    if (id === undefined) return write(response, { status: 202 })
    if (!methods[method]) return answer('"error":{"code":-32601,"message":"Unknown"}')
    const result = methods[method](params, { response, received, id })
    if (result) answer(`"result":${typeof result === 'string' ? result : JSON.stringify(result)}`)
  })
  const sent = (method: string) => backend.requests.filter(({ text }) => text.includes(`"method":"${method}"`))
  const raw = { mcp: `${backend.url}/mcp`, backend, sessions, sent, admits: (_: Received) => true }
  return raw
}

export const listing = (...tools: object[]) => ({ 'tools/list': () => ({ tools }) })
