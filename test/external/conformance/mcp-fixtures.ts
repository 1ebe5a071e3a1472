// The tools, resources and prompts that the conformance suite asks of a server, on the official SDK.
import { setTimeout as sleep } from 'node:timers/promises'
import {
  completable,
  createRequestStateCodec,
  fromJsonSchema,
  inputRequired,
  McpServer,
  ResourceTemplate,
  type ServerContext,
} from '@modelcontextprotocol/server'
import * as z from 'zod'
import type { Factory } from '../../federation/sdk-server.ts'

const BYTES = Buffer.from('some bytes').toString('base64')
const text = (words: string) => ({ type: 'text' as const, text: words })
const said = (words: string) => ({ content: [text(words)] })
const image = { type: 'image' as const, data: BYTES, mimeType: 'image/png' }
const embedded = (uri: string) => ({
  type: 'resource' as const,
  resource: { uri, mimeType: 'text/plain', text: 'Embedded.' },
})
const messages = (...blocks: object[]) => ({ messages: blocks.map((content) => ({ role: 'user', content })) })
const string = { type: 'string' }

const form = (properties: object, message = 'Please fill this in.') => ({
  method: 'elicitation/create',
  params: { message, requestedSchema: { type: 'object', properties } },
})
const sampling = (prompt: string) => ({
  method: 'sampling/createMessage',
  params: { messages: [{ role: 'user', content: text(prompt) }], maxTokens: 100 },
})
const ROOTS = { method: 'roots/list', params: {} }
const NAME = form({ name: string })

const titled = ['value1', 'value2'].map((value) => ({ const: value, title: value.toUpperCase() }))
const options = { type: 'string', enum: ['option1', 'option2', 'option3'] }
const ENUMS = {
  untitledSingle: options,
  titledSingle: { type: 'string', oneOf: titled },
  legacyEnum: { ...options, enumNames: ['One', 'Two', 'Three'] },
  untitledMulti: { type: 'array', items: options },
  titledMulti: { type: 'array', items: { anyOf: titled } },
}
const DEFAULTS = {
  name: { type: 'string', default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
}

const SCHEMAS: Record<string, object> = {
  test_sampling: { type: 'object', properties: { prompt: string } },
  test_elicitation: { type: 'object', properties: { message: string } },
  test_custom_headers: { type: 'object', properties: { region: { ...string, 'x-mcp-header': 'Region' } } },
  json_schema_2020_12_tool: {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: { address: { $anchor: 'addressDef', type: 'object', properties: { street: string, city: string } } },
    properties: {
      name: string,
      address: { $ref: '#/$defs/address' },
      contactMethod: string,
      phone: string,
      email: string,
    },
    allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
    if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
    then: { required: ['phone'] },
    else: { required: ['email'] },
    additionalProperties: false,
  },
}

const states = createRequestStateCodec<number>({ key: 'a key that is long enough for the codec' })

/** Asks each round's questions in turn. The SDK turns them into real requests for a client with a handshake. */
async function asking(
  { mcpReq }: ServerContext,
  rounds: object[],
  keepsState = true,
  finish: (words: string) => object = said,
) {
  const round = mcpReq.requestState<number>() ?? 0
  const isAnswered = Object.keys(rounds[round] ?? {}).every((key) => mcpReq.inputResponses?.[key])
  const next = isAnswered ? round + 1 : round
  if (next === rounds.length) return finish(`state-ok: ${JSON.stringify(mcpReq.inputResponses)}`)
  return inputRequired({
    inputRequests: rounds[next] as never,
    ...(keepsState && { requestState: await states.mint(next) }),
  })
}

async function inSteps(step: (index: number) => Promise<unknown>) {
  for (const index of [0, 1, 2]) await step(index).then(() => sleep(20))
  return said('Done.')
}

type Handler = (context: ServerContext, args: Record<string, string>) => unknown

const logging: Handler = ({ mcpReq }) => inSteps((index) => mcpReq.log('info', `Step ${index}`))

const TOOLS: Record<string, Handler> = {
  test_simple_text: () => said('Simple text.'),
  test_custom_headers: () => said('Routed.'),
  json_schema_2020_12_tool: () => said('Valid.'),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [{ type: 'audio', data: BYTES, mimeType: 'audio/wav' }] }),
  test_embedded_resource: () => ({ content: [embedded('test://embedded-resource')] }),
  test_multiple_content_types: () => ({ content: [text('Several.'), image, embedded('test://mixed')] }),
  test_error_handling: () => ({ ...said('It failed.'), isError: true }),
  test_reconnection: () => said('Done.'),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: ({ mcpReq: { _meta, notify } }) =>
    inSteps(async (index) => {
      const params = { progressToken: _meta?.progressToken, progress: index * 50, total: 100 }
      if (params.progressToken !== undefined) await notify({ method: 'notifications/progress', params })
    }),
  test_sampling: (context, { prompt = '' }) => asking(context, [{ answer: sampling(prompt) }]),
  test_missing_capability: (context) => asking(context, [{ answer: sampling('Anyone?') }]),
  test_elicitation: (context, { message }) =>
    asking(context, [{ user: form({ username: string, email: string }, message) }]),
  test_streaming_elicitation: (context) => asking(context, [{ user_name: NAME }]),
  test_elicitation_sep1034_defaults: (context) => asking(context, [{ user: form(DEFAULTS) }]),
  test_elicitation_sep1330_enums: (context) => asking(context, [{ user: form(ENUMS) }]),
  test_input_required_result_elicitation: (context) => asking(context, [{ user_name: NAME }], false),
  test_input_required_result_sampling: (context) =>
    asking(context, [{ capital_question: sampling('Capital?') }], false),
  test_input_required_result_list_roots: (context) => asking(context, [{ client_roots: ROOTS }], false),
  test_input_required_result_request_state: (context) =>
    asking(context, [{ confirm: form({ ok: { type: 'boolean' } }) }]),
  test_input_required_result_tampered_state: (context) => asking(context, [{ user_name: NAME }]),
  test_input_required_result_capabilities: (context) => asking(context, [{ answer: sampling('Anyone?') }]),
  test_input_required_result_multi_round: (context) =>
    asking(context, [{ step1: NAME }, { step2: form({ color: string }) }]),
  test_input_required_result_multiple_inputs: (context) =>
    asking(context, [{ user_name: NAME, greeting: sampling('Greet.'), client_roots: ROOTS }]),
}

function addResources(server: McpServer) {
  const about = { description: 'A resource.' }
  for (const name of ['static-text', 'watched-resource']) {
    server.registerResource(name, `test://${name}`, about, ({ href }) => ({
      contents: [{ uri: href, mimeType: 'text/plain', text: name }],
    }))
  }
  server.registerResource('binary', 'test://static-binary', about, ({ href }) => ({
    contents: [{ uri: href, mimeType: 'image/png', blob: BYTES }],
  }))
  const template = new ResourceTemplate('test://template/{id}/data', { list: undefined })
  server.registerResource('data', template, about, ({ href }, { id }) => ({
    contents: [{ uri: href, mimeType: 'text/plain', text: `Data of ${id}` }],
  }))
  for (const method of ['resources/subscribe', 'resources/unsubscribe'] as const)
    server.server.setRequestHandler(method, () => ({}))
}

function addPrompts(server: McpServer, edition: number) {
  const add = (
    name: string,
    shape: z.ZodRawShape,
    get: (args: Record<string, string>, context: ServerContext) => unknown,
  ) => server.registerPrompt(name, { description: `Edition ${edition}.`, argsSchema: z.object(shape) }, get as never)
  add('test_simple_prompt', {}, () => messages(text('A prompt.')))
  add('test_prompt_with_image', {}, () => messages(image, text('Look.')))
  add('test_prompt_with_embedded_resource', { resourceUri: z.string() }, ({ resourceUri = '' }) =>
    messages(embedded(resourceUri)),
  )
  const arg1 = completable(z.string(), () => ['paris'])
  add('test_prompt_with_arguments', { arg1, arg2: z.string() }, (args) =>
    messages(text(`${args.arg1} and ${args.arg2}`)),
  )
  add('test_input_required_result_prompt', {}, (_, context) =>
    asking(context, [{ user_context: form({ context: string }) }], false, (words) => messages(text(words))),
  )
}

export function conformanceFixtures(): Factory {
  let edition = 1
  return (notify) => {
    const capabilities = { logging: {}, resources: { subscribe: true } }
    const server = new McpServer(
      { name: 'fixtures', version: '1' },
      { capabilities, requestState: { verify: states.verify } },
    )
    const change = (announce: () => void) => () => {
      edition += 1
      for (const tool of tools) tool.description = `Edition ${edition}.`
      announce()
      return said('Changed.')
    }
    const all = {
      ...TOOLS,
      test_trigger_tool_change: change(notify.toolsChanged),
      test_trigger_prompt_change: change(notify.promptsChanged),
    }
    const tools = Object.entries<Handler>(all).map(([name, handler]) => {
      const inputSchema = fromJsonSchema(SCHEMAS[name] ?? { type: 'object' })
      const description = `Edition ${edition}.`
      return server.registerTool(name, { description, inputSchema }, ((args: never, context: ServerContext) =>
        handler(context, args)) as never)
    })
    addResources(server)
    addPrompts(server, edition)
    return server
  }
}
