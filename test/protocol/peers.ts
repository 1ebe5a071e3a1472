import type { SpawnOptions } from 'node:child_process'
import { once } from 'node:events'
import { request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http'
import { expect, onTestFinished } from 'vitest'
import { json, type Reply, startBackend, write } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { request } from '../support/messages.ts'
import { ZOO } from '../support/openapi.ts'
import { CLI, launch } from '../support/process.ts'

const parseAll = (texts: string[]) => texts.map((text) => JSON.parse(text))

/** A config file for one server, in front of a recording backend. */
export async function zooOnDisk({ reply, document = ZOO, api = {}, ...config }: Record<string, unknown> = {}) {
  const backend = await startBackend(reply as Reply)
  const files = scratch()
  const apis = { zoo: { openapi: files.write('zoo.json', document), base_url: backend.url, ...(api as object) } }
  return { backend, files, args: ['serve', '--config', files.write('ferrule.json', { apis, ...config }), '--stdio'] }
}

/** A real process on stdio, for tests that look at the wire. */
export async function serveStdio(setup?: Record<string, unknown>, options?: SpawnOptions) {
  const { args, ...zoo } = await zooOnDisk(setup)
  const running = launch(process.execPath, [CLI, ...args], options)
  const { stdin } = running.child
  const received = () => parseAll(running.stdout.split('\n').slice(0, -1))

  /** Writes messages, or any text, as lines in one write. */
  function send(...messages: unknown[]) {
    stdin.write(messages.map((one) => `${typeof one === 'string' ? one : JSON.stringify(one)}\n`).join(''))
  }

  async function answerTo(id: unknown) {
    const find = () => received().find((message) => message.id === id)
    await expect.poll(find).toBeDefined()
    return find()
  }

  let pings = 0
  /** Settles once the process has read all that was sent. */
  function sync() {
    send(request(`ping ${++pings}`, 'ping'))
    return answerTo(`ping ${pings}`)
  }

  /** Ends the input, expects a clean exit, and gives all that was written but the answers to `sync`. */
  async function finish() {
    stdin.end()
    expect(await running.closed, running.stderr).toBe(0)
    expect(running.stdout).toMatch(/^$|\n$/)
    return received().filter(({ id }) => !`${id}`.startsWith('ping '))
  }

  return { ...zoo, running, stdin, received, send, answerTo, sync, finish }
}

/** A request with any method and headers, `Host` too. The answer is read as it comes. */
export async function exchange(url: string, method: string, headers: object, message?: unknown) {
  const json = message === undefined ? {} : { 'content-type': 'application/json' }
  const outgoing = httpRequest(url, { method, headers: { ...json, ...headers }, agent: false })
  onTestFinished(() => void outgoing.destroy())
  const [incoming] = (await once(outgoing.end(JSON.stringify(message)), 'response')) as [IncomingMessage]
  let text = ''
  incoming.setEncoding('utf8').on('error', () => {})
  incoming.on('data', (chunk) => {
    text += chunk
  })
  const ended = new Promise((resolve) => incoming.on('close', resolve))
  return {
    status: incoming.statusCode,
    headers: incoming.headers,
    ended,
    body: () => ended.then(() => JSON.parse(text)),
    events: () => parseAll(text.match(/(?<=^data: ).*(?=\n\n)/gm) ?? []),
    hangUp: () => outgoing.destroy(),
  }
}

/** A backend's reply that is held back until the test releases it. */
export function holding() {
  const held: ServerResponse[] = []
  return {
    reply: (response: ServerResponse) => void held.push(response),
    arrived: (count = 1) => expect.poll(() => held.length).toBe(count),
    dropped: () => expect.poll(() => held.map((response) => response.destroyed)).toEqual(held.map(() => true)),
    isOpen: () => held.every((response) => !response.destroyed),
    release: () => {
      for (const response of held) write(response, json({ ok: true }))
    },
  }
}
