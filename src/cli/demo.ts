import { randomBytes } from 'node:crypto'
import { createServer } from 'node:http'
import { flagSource } from '../config/flags.ts'
import { Gateway } from '../runtime/gateway.ts'
import { listenOn, stopListening } from '../transport/listen.ts'
import { aviary } from './demo/aviary.ts'
import { obeySignals } from './serve.ts'

export async function demo({ port }: { port?: string }): Promise<void> {
  const key = randomBytes(16).toString('hex')
  const backend = createServer(aviary(key)).unref()
  const backendUrl = await listenOn(backend, { host: '127.0.0.1', port: 0 }, 'none')
  const gateway = await Gateway.open(
    flagSource(`${backendUrl}/openapi.json`, { port, console: true, credential: [`key=${key}`] }),
  )
  obeySignals(gateway, () => gateway.close().then(() => stopListening(backend, 0)))
  const url = `${await gateway.listen()}/mcp`
  console.log(`
The Aviary, a small sample API, is served at ${url}

Paste this into your MCP client's settings:

  ${JSON.stringify({ mcpServers: { aviary: { type: 'http', url } } })}

Then ask: "Which birds are hungry? Feed them."

Or try the tools yourself, and see each request that the backend gets, in the console:

  ${gateway.ports.admin?.consoleUrl}

Ctrl-C stops the demo.
`)
}
