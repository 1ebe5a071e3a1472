// The demo's MCP source: the least of a Streamable HTTP server, with a tool, a resource and a prompt.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { JSON_TYPE } from '../../base/media-type.ts'
import { type JsonObject, objectOf } from '../../json/value.ts'

const SPECIES = new Map([
  ['Eurasian wren', 'A tiny brown bird with a loud song. It picks insects and spiders from crevices.'],
  ['Common kingfisher', 'A blue and orange bird of slow rivers. It dives for small fish from a perch.'],
  ['European goldfinch', 'A red-faced finch. Its fine bill draws seeds from thistles and teasels.'],
  ['Bohemian waxwing', 'A crested bird of northern forests. In winter it lives on berries.'],
])

const LOOK_UP = {
  name: 'look_up_species',
  description: 'Look a species up in the field guide',
  inputSchema: {
    type: 'object',
    properties: { species: { type: 'string', enum: [...SPECIES.keys()] } },
    required: ['species'],
  },
  annotations: { readOnlyHint: true },
}

const NOTES = { uri: 'guide://feeding', name: 'feeding', description: "The keeper's notes.", mimeType: 'text/plain' }
const NOTES_TEXT = 'Feed only the hungry birds, and the smallest first.'

const ROUND = { name: 'morning_round', description: 'Find the hungry birds, and feed them.' }
const ROUND_TEXT = 'Which birds are hungry? Look up what each eats, then feed them.'

function lookUp(species: unknown): JsonObject {
  const entry = SPECIES.get(String(species))
  return { content: [{ type: 'text', text: entry ?? 'The guide has no such species.' }], isError: !entry }
}

const METHODS = new Map<unknown, (params: JsonObject) => JsonObject>(
  Object.entries({
    initialize: () => ({
      protocolVersion: '2025-06-18',
      capabilities: { tools: {}, resources: {}, prompts: {} },
      serverInfo: { name: 'Field guide', version: '1.0' },
    }),
    ping: () => ({}),
    'tools/list': () => ({ tools: [LOOK_UP] }),
    'tools/call': (params: JsonObject) => lookUp(objectOf(params.arguments).species),
    'resources/list': () => ({ resources: [NOTES] }),
    'resources/templates/list': () => ({ resourceTemplates: [] }),
    'resources/read': () => ({ contents: [{ uri: NOTES.uri, mimeType: NOTES.mimeType, text: NOTES_TEXT }] }),
    'prompts/list': () => ({ prompts: [ROUND] }),
    'prompts/get': () => ({ messages: [{ role: 'user', content: { type: 'text', text: ROUND_TEXT } }] }),
  }),
)

export async function fieldGuide(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.method !== 'POST') return void response.writeHead(405).end()
  const { id, method, params } = objectOf(await json(request).catch(() => undefined))
  if (id === undefined) return void response.writeHead(202).end()
  const result = METHODS.get(method)?.(objectOf(params))
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } }
  response.writeHead(200, { 'content-type': JSON_TYPE }).end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
}
