import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { LOOPBACK, listen } from '../support/child.ts'

interface Message {
  id?: number
  method: string
  params: { arguments: { id: number; manner: string } }
}

const RESULTS: Record<string, object> = {
  initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} } },
  'tools/list': { tools: [{ name: 'write', inputSchema: { type: 'object' } }] },
}

/** An MCP server with sessions. It answers with the tenant that opened the session, so a mix-up would show. */
export async function startMcpBackend(writes: Uint8Array): Promise<string> {
  const tenants = new Map<unknown, unknown>()
  let lastSession = 0
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end()
    const { id, method, params } = (await json(request)) as Message
    const session = method === 'initialize' ? `${++lastSession}` : request.headers['mcp-session-id']
    if (method === 'initialize') tenants.set(session, request.headers['x-tenant'])
    if (!tenants.has(session)) return void response.writeHead(404).end()
    if (id === undefined) return void response.writeHead(202).end()
    let result = RESULTS[method]
    if (!result) {
      const { id: item, manner } = params.arguments
      writes[item] = (writes[item] ?? 0) + 1
      result = { content: [], structuredContent: { id: item, tenant: tenants.get(session) } }
      if (manner === 'forget') tenants.delete(session)
      if (manner === 'reset') return void response.destroy()
    }
    response.writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': session })
    response.end(`data: ${JSON.stringify({ jsonrpc: '2.0', id, result })}\n\n`)
  })
  return `http://${LOOPBACK}:${await listen(server)}/mcp`
}
