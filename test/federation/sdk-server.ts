// MCP servers that are built with the official SDK, served in each of the ways that a source can be reached.
import { randomUUID } from 'node:crypto'
import { createServer, type RequestListener } from 'node:http'
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { createMcpHandler, type McpServer, type ServerNotifier } from '@modelcontextprotocol/server'
import { onTestFinished } from 'vitest'
import { listen } from '../support/backend.ts'

export type Era = 'legacy' | 'modern' | 'sse'

/** Makes the server of one session, or in the stateless revision of one request. */
export type Factory = (notify: ServerNotifier, era: Era) => McpServer

function serveModern(factory: Factory) {
  const handler = createMcpHandler(() => factory(handler.notify, 'modern'), { legacy: 'reject' })
  onTestFinished(() => handler.close())
  return { listener: toNodeHandler(handler) as RequestListener, notify: handler.notify }
}

function serveSessions(factory: Factory, era: Era) {
  const transports = new Map<string, NodeStreamableHTTPServerTransport | SSEServerTransport>()
  const servers: McpServer[] = []
  const tell = (method: string, params?: { uri: string }) => {
    for (const { server } of servers) server.notification({ method: `notifications/${method}`, params }).catch(() => {})
  }
  const notify: ServerNotifier = {
    toolsChanged: () => tell('tools/list_changed'),
    promptsChanged: () => tell('prompts/list_changed'),
    resourcesChanged: () => tell('resources/list_changed'),
    resourceUpdated: (uri) => tell('resources/updated', { uri }),
  }
  const connect = (transport: object) => {
    const server = factory(notify, era)
    servers.push(server)
    return server.connect(transport as NodeStreamableHTTPServerTransport)
  }
  const listener: RequestListener = async (request, response) => {
    const id = `${request.headers['mcp-session-id'] ?? new URL(request.url ?? '', 'http://x').searchParams.get('sessionId') ?? ''}`
    const known = transports.get(id)
    if (known instanceof SSEServerTransport) return known.handlePostMessage(request, response)
    if (known) return known.handleRequest(request, response)
    if (id || (era === 'sse' && request.method !== 'GET')) return void response.writeHead(404).end()
    if (era === 'sse') {
      const transport = new SSEServerTransport('/messages', response)
      transports.set(transport.sessionId, transport)
      return connect(transport)
    }
    const transport: NodeStreamableHTTPServerTransport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => void transports.set(opened, transport),
      onsessionclosed: (closed) => void transports.delete(closed),
    })
    await connect(transport)
    await transport.handleRequest(request, response)
  }
  return { listener, notify, transports }
}

/** Listens until the test ends. It speaks only the revisions of its era. */
export async function serveSdk(era: Era, factory: Factory) {
  const { listener, ...rest } = era === 'modern' ? serveModern(factory) : serveSessions(factory, era)
  const { url } = await listen(createServer(listener))
  return { ...rest, url: `${url}/mcp` }
}
