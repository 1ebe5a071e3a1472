import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport as StdioTransport1 } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport as HttpTransport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { onTestFinished } from 'vitest'
import { CLI } from './process.ts'

export const OFFICIAL_CLIENTS = ['sdk 1.x', 'client 2.x, legacy', 'client 2.x, 2026-07-28'] as const

/** An MCP URL with headers, or the arguments of a `ferrule` that speaks on stdio. */
export type Target = { url: string; headers?: Record<string, string>; authProvider?: object } | { args: string[] }

/** An official client, connected until the test ends. `options` go to its constructor. */
export async function connect(kind: (typeof OFFICIAL_CLIENTS)[number], target: Target, options = {}) {
  const info = { name: 'test', version: '1' }
  const isFirst = kind === 'sdk 1.x'
  const negotiation = kind === 'client 2.x, 2026-07-28' && { versionNegotiation: { mode: 'auto' as const } }
  // The two are called alike, wherever the tests use both.
  const client = (isFirst ? new Client1(info, options) : new Client(info, { ...negotiation, ...options })) as Client
  const [Http, Stdio] = isFirst
    ? [HttpTransport1, StdioTransport1]
    : [StreamableHTTPClientTransport, StdioClientTransport]
  onTestFinished(() => client.close())
  await client.connect(
    'url' in target
      ? new Http(new URL(target.url), { requestInit: { headers: target.headers }, authProvider: target.authProvider })
      : new Stdio({ command: process.execPath, args: [CLI, ...target.args], stderr: 'ignore' }),
  )
  return client
}
