// An MCP server on stdio that answers from prebuilt results, so that it costs far less than a gateway before it.
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const results = JSON.parse(readFileSync(process.argv[2], 'utf8')).map((result) => Buffer.from(`${result}}\n`))

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'shop', version: '1' },
  }),
  'tools/list': () => ({ tools: ['order', 'page'].map((name) => ({ name, inputSchema: { type: 'object' } })) }),
}

createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) return
  process.stdout.cork()
  process.stdout.write(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`)
  process.stdout.write(
    method === 'tools/call' ? results[params.arguments.id] : `${JSON.stringify(METHODS[method]?.(params) ?? {})}}\n`,
  )
  process.nextTick(() => process.stdout.uncork())
})
