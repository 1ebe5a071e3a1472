// Ferrule and mcp-proxy, each serving one child over Streamable HTTP.
import { freePort, LOOPBACK, startServer } from '../support/child.ts'
import { offMeasuredCore } from '../support/machine.ts'
import { scratchFile } from '../support/scratch.ts'
import { type Client, httpClient } from './clients.ts'
import type { Subject } from './load.ts'
import { parseExact, printExact } from './payloads.ts'
import { replyChecker, roundedText } from './results.ts'
import { callsOf, type ToolName } from './shop.ts'
import { ferruleCommand, nodeCommand, pathOf } from './subjects.ts'

/** A result holds the body twice, as text and as structured content, as the specification advises. */
function serverCommand(tool: ToolName): string[] {
  const results = callsOf(tool).map(({ body }) => {
    const structuredContent = parseExact(body.toString())
    return printExact({ content: [{ type: 'text', text: printExact(structuredContent) }], structuredContent })
  })
  return offMeasuredCore([
    process.execPath,
    pathOf('mcp-server.mjs'),
    scratchFile('results.json', JSON.stringify(results)),
  ])
}

export function ferruleBeforeMcp(tool: ToolName): Subject {
  return async () => {
    const [command, ...args] = serverCommand(tool)
    const config = scratchFile('ferrule.json', JSON.stringify({ apis: { shop: { mcp: { command, args } } } }))
    const port = await freePort()
    const child = await startServer(ferruleCommand('serve', '--config', config, '--port', `${port}`), port)
    return { ...httpClient(child, { port, path: '/shop/mcp' }), hasOwnBackend: true }
  }
}

/** Without its store of events, which costs it time and which Ferrule does not have. */
export function mcpProxy(tool: ToolName): Subject {
  return async (): Promise<Client> => {
    const port = await freePort()
    const flags = ['--host', LOOPBACK, '--port', `${port}`, '--server', 'stream', '--no-eventStore']
    const program = pathOf('../node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs')
    const child = await startServer(nodeCommand(program, ...flags, '--', ...serverCommand(tool)), port)
    const checker: Client['checker'] = ({ body }) => {
      const check = replyChecker(roundedText(body))
      return (reply, id) => check(reply.subarray(reply.indexOf('data: ') + 'data: '.length), id)
    }
    return { ...httpClient(child, { port, path: '/mcp', waitsForEnd: true }), checker, hasOwnBackend: true }
  }
}
