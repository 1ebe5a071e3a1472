import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { type IncomingMessage, request } from 'node:http'
import { text } from 'node:stream/consumers'
import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import type { Setup } from '../support/gateway.ts'
import { ZOO } from '../support/openapi.ts'
import { start } from '../support/process.ts'

export const CONSOLE_LINK = /console is at ((http:\S+)\/#token=([\w-]+))/

/** A config file with an admin listener, for the API `zoo` in front of a recording backend. */
export async function writeZoo({ document = ZOO, api, server = {}, reply, ...rest }: Setup = {}) {
  const files = scratch()
  const backend = await startBackend(reply)
  const apis = { zoo: { openapi: files.write('zoo.json', document), base_url: backend.url, ...api } }
  const config = { admin: { port: 0 }, apis, servers: { zoo: server }, ...rest }
  return { files, backend, config, args: ['serve', '--config', files.write('ferrule.yaml', config)] }
}

/** The built command on that config. */
export async function runZoo({ env, ...setup }: Setup & { env?: NodeJS.ProcessEnv } = {}) {
  const zoo = await writeZoo(setup)
  const running = await start(zoo.args, { env })
  const as = (headers: Record<string, string>) => clientOf(running.url, headers)
  return { ...zoo, running, as, mcp: as({}) }
}

/** The same, with a client of the console's API. */
export async function runConsole(setup: Setup = {}) {
  const zoo = await runZoo(setup)
  const [, link = '', admin = '', token = ''] = await zoo.running.waitFor(CONSOLE_LINK)
  async function api(path: string, body?: object) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    const response = await fetch(`${admin}/api/${path}`, {
      headers,
      method: body && 'POST',
      body: JSON.stringify(body),
    })
    return JSON.parse(await response.text())
  }
  async function play(action: 'call' | 'preview', tool: string, args: object | string = {}, rest = {}) {
    const id = randomUUID()
    const text = typeof args === 'string' ? args : JSON.stringify(args)
    let transcript = await api(action, { id, server: 'zoo', tool, arguments: text, ...rest })
    while (transcript.state === 'waiting') transcript = await api(`call?id=${id}`)
    return transcript
  }
  return { ...zoo, link, admin, token, api, play }
}

/** Unlike `fetch`, this sends any Host. */
export async function get(url: string, headers: Record<string, string> = {}) {
  const [response] = (await once(request(url, { headers, agent: false }).end(), 'response')) as [IncomingMessage]
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

export const linesOf = (output: string) =>
  output
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
