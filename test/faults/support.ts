import { once } from 'node:events'
import { connect } from 'node:net'
import { onTestFinished } from 'vitest'
import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import type { Setup } from '../support/gateway.ts'
import { request } from '../support/messages.ts'
import { documentOf, takes } from '../support/openapi.ts'
import { start } from '../support/process.ts'

export const KiB = 2 ** 10
export const MiB = 2 ** 20

/** A process that holds what it should have refused runs out of this heap, and its test fails. */
export const CAPPED = { env: { NODE_OPTIONS: '--max-old-space-size=96' } }

export const WRITES = ['post', 'put', 'patch', 'delete']

/** A tool for each method, named after it, and `upload`, which takes any JSON. */
export const METHODS = documentOf({
  ...Object.fromEntries(['get', ...WRITES].map((method) => [`${method} /birds`, { operationId: method }])),
  'POST /uploads': { operationId: 'upload', ...takes({}) },
})

/** A tool list of about 1 MiB. */
export const LONG_LIST = {
  document: METHODS,
  server: { discovery: 'list', tools: { get: { description: 'x'.repeat(MiB) } } },
} satisfies Setup

/** The config file of two APIs, `zoo` and `farm`, each with a backend of its own. The setup is for `zoo`. */
export async function twoApis({ document = METHODS, api, server = {}, reply, ...config }: Setup = {}) {
  const files = scratch()
  const [backend, healthy] = [await startBackend(reply), await startBackend()]
  const apis = {
    zoo: { openapi: files.write('zoo.yaml', document), base_url: backend.url, ...api },
    farm: { openapi: files.write('farm.json', METHODS), base_url: healthy.url },
  }
  return { backend, config: files.write('ferrule.json', { apis, servers: { zoo: server, farm: {} }, ...config }) }
}

/** The real process, with its heap capped. */
export async function serveCapped(setup?: Setup) {
  const { backend, config } = await twoApis(setup)
  const running = await start(['serve', '--config', config], CAPPED)
  const [mcp, farm] = [clientOf(`${running.origin}/zoo/mcp`), clientOf(`${running.origin}/farm/mcp`)]
  return { running, backend, mcp, farm, open: () => openRaw(running.origin) }
}

/** A connection that sends whatever it is given. It reads nothing before `read` is called. */
async function openRaw(origin: string) {
  const socket = connect(Number(new URL(origin).port), '127.0.0.1').on('error', () => {})
  onTestFinished(() => void socket.destroy())
  await once(socket, 'connect')
  const closed = new Promise((resolve) => socket.on('close', resolve))
  const raw = { socket, closed, text: '', read, statuses }
  function read() {
    socket.setEncoding('latin1').on('data', (text) => {
      raw.text += text
    })
    return raw
  }
  function statuses(): number[] {
    return Array.from(raw.text.matchAll(/HTTP\/1\.1 (\d+)/g), ([, status]) => Number(status))
  }
  return raw
}

export const call = (id: number, name: string, args = {}) => request(id, 'tools/call', { name, arguments: args })
export const upload = (size: number) => ({ requestBody: 'x'.repeat(size) })

export const head = (framing: string) =>
  `POST /zoo/mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n${framing}\r\n\r\n`

export function posted(value: unknown) {
  const body = JSON.stringify(value)
  return head(`content-length: ${body.length}`) + body
}

/** ASCII text in HTTP's chunked coding, one byte to a chunk. */
export const byteByByte = (text: string) => `${text.replace(/./gs, '1\r\n$&\r\n')}0\r\n\r\n`
