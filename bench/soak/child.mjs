// An MCP server on stdio. It answers with the id and the tenant that it is given, or misbehaves as `manner` says.
import { createInterface } from 'node:readline'

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
const asked = new Map()

function call(id, { manner, ...structuredContent }) {
  const answer = () => send({ id, result: { content: [], structuredContent } })
  if (manner === 'crash') process.exit(1)
  if (manner === 'noise') console.log('noise')
  if (manner !== 'ask') return answer()
  asked.set(id, answer)
  send({
    id,
    method: 'elicitation/create',
    params: { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } },
  })
}

createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line)
  if (method === 'initialize') send({ id, result: { protocolVersion: '2025-11-25', capabilities: { tools: {} } } })
  if (method === 'tools/list') send({ id, result: { tools: [{ name: 'echo', inputSchema: { type: 'object' } }] } })
  if (method === 'tools/call') call(id, params.arguments)
  if (method) return
  asked.get(id)()
  asked.delete(id)
})
