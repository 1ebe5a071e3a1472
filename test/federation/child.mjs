// A hand-written MCP server on stdio that misbehaves on request: at its start by its argument, later by tool name.
import { spawn } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const [mode = 'sound'] = process.argv.slice(2)
const { PIDS } = process.env
if (PIDS) appendFileSync(PIDS, `${process.pid}\n`)
if (mode === 'crash') {
  console.error('The database is missing.')
  process.exit(3)
}
if (mode === 'stubborn') {
  process.on('SIGTERM', () => {})
  setInterval(() => {}, 1000)
  appendFileSync(PIDS, `${spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']).pid}\n`)
}

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
const said = (text) => ({ content: [{ type: 'text', text: `${text}` }] })
const never = () => new Promise(() => {})
const log = (data) => send({ method: 'notifications/message', params: { level: 'info', data } })
const waiting = new Map()
const held = []
let count = 0

function flood(stream, line) {
  const pour = () => (stream.write(line.repeat(1000)) ? setImmediate(pour) : stream.once('drain', pour))
  pour()
  return said('Flooding.')
}

const TOOLS = {
  count: () => said(++count),
  pid: () => said(process.pid),
  env: () => said(JSON.stringify(process.env)),
  hang: never,
  exit: () => process.exit(4),
  large: () => said('x'.repeat(200_000)),
  rubbish: () => process.stdout.write('Starting up...\n{"half":\n[1]\n\xff\n') && said('Still here.'),
  complain: () => console.error(`Cannot use ${process.env.API_TOKEN}`) ?? said('Done.'),
  flood_output: () => flood(process.stdout, '{"jsonrpc":"2.0","method":"notifications/x"}\nnoise\n'),
  flood_log: () => flood(process.stderr, 'noise\n'),
  hold: () => new Promise((resolve) => held.push(resolve)),
  held: () => said(held.length),
  log: ({ text }) => log(text) && (held.shift()?.(said('Released.')) ?? said('Logged.')),
  roots: () => new Promise((resolve) => waiting.set('r', resolve) && send({ id: 'r', method: 'roots/list' })),
}

const METHODS = {
  initialize: () =>
    mode === 'mute'
      ? never()
      : {
          protocolVersion: '2025-06-18',
          capabilities: { tools: {}, logging: {} },
          serverInfo: { name: 'child', version: '1' },
        },
  'tools/list': () => ({
    tools: Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: 'object' } })),
    nextCursor: { endless: `${Math.random()}`, circular: 'again' }[mode],
  }),
  'tools/call': ({ name, arguments: args }) => TOOLS[name](args),
}

createInterface(process.stdin).on('line', async (line) => {
  const { id, method, params, ...response } = JSON.parse(line)
  if (!method) waiting.get(id)(said(JSON.stringify(response)))
  else if (id !== undefined) send({ id, result: (await METHODS[method]?.(params)) ?? {} })
})
