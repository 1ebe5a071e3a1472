import { randomBytes } from 'node:crypto'
import { createServer } from 'node:http'
import { snippetsFor } from '../admin/snippets.ts'
import type { GatewayConfig } from '../config/config.ts'
import { withOverrides } from '../config/flags.ts'
import { validated } from '../config/parse.ts'
import { Gateway } from '../runtime/gateway.ts'
import { listenOn, stopListening } from '../transport/listen.ts'
import { aviary } from './demo/aviary.ts'
import { fieldGuide } from './demo/field-guide.ts'
import { obeySignals } from './serve.ts'

const NAME = 'aviary'

function configFor(backendUrl: string, key: string): GatewayConfig {
  const rules = [
    {
      name: 'one-fisher',
      tools: ['add_bird'],
      when: "args.requestBody.diet == 'fish'",
      deny: 'The pond feeds only one.',
    },
    { name: 'ask-first', tools: ['release_bird'], approve: 'caller' as const },
  ]
  return {
    apis: {
      aviary: { openapi: `${backendUrl}/openapi.json`, credentials: { key } },
      guide: { mcp: `${backendUrl}/mcp` },
    },
    servers: { [NAME]: { apis: { aviary: {}, guide: {} }, rules, code: 'write' } },
  }
}

/** JSON is put on one line, so that all the clients fit a screen. */
function settingsFor(url: string): string {
  const snippets = snippetsFor({ name: NAME, url, way: 'open', callerHeaders: [] })
  const entries = snippets
    .filter(({ client }) => client !== 'curl')
    .map(({ client, where, text }) => {
      const compact = text.startsWith('{') ? JSON.stringify(JSON.parse(text)) : text
      return `  ${client} (${where})\n${compact.replace(/^/gm, '    ')}`
    })
  return entries.join('\n')
}

export async function demo({ port }: { port?: string }): Promise<void> {
  const key = randomBytes(16).toString('hex')
  const rest = aviary(key)
  const backend = createServer((request, response) => (request.url === '/mcp' ? fieldGuide : rest)(request, response))
  const backendUrl = await listenOn(backend.unref(), { host: '127.0.0.1', port: 0 }, 'none')
  const written = { value: configFor(backendUrl, key), folder: process.cwd(), placeOf: () => 'demo', isSingle: true }
  const gateway = await Gateway.open({ load: async () => withOverrides(validated(written), { port, console: true }) })
  obeySignals(gateway, () => gateway.close().then(() => stopListening(backend, 0)))
  const url = `${await gateway.listen()}/mcp`
  console.log(`
The Aviary, a small REST API, and its field guide, an MCP server, are served together at ${url}

Add it to your MCP client:

${settingsFor(url)}

Then ask:

  "Which birds are hungry? Feed them."
  "Add a heron that eats fish."         A rule denies this.
  "Release Pip."                        This waits for your approval.

Or try the tools yourself, and see each request that the backend gets, in the console:

  ${gateway.ports.admin?.consoleUrl}

Ctrl-C stops the demo.
`)
}
