// A server whose tools talk back. With a handshake it asks in mid-call; without, it hands the call back.
import { setTimeout as sleep } from 'node:timers/promises'
import { inputRequired, McpServer, type ServerContext } from '@modelcontextprotocol/server'
import { type Era, serveSdk } from './sdk-server.ts'
import { said } from './support.ts'

const FORM = {
  method: 'elicitation/create',
  params: { message: 'Name?', requestedSchema: { type: 'object', properties: { name: { type: 'string' } } } },
}
const SAMPLING = {
  method: 'sampling/createMessage',
  params: { messages: [{ role: 'user', content: { type: 'text', text: 'Hi' } }], maxTokens: 9 },
}

export async function startAsking(era: Era) {
  const seen = { finished: 0, cancelled: 0, started: 0 }
  const served = await serveSdk(era, () => {
    const server = new McpServer(
      { name: 'asking', version: '1' },
      { capabilities: { logging: {}, resources: { subscribe: true } } },
    )
    const asking =
      (requests: object[], finish: (text: string) => object) =>
      async ({ mcpReq }: ServerContext) => {
        const answers: unknown[] = JSON.parse(mcpReq.requestState<string>() ?? '[]')
        if (mcpReq.inputResponses?.answer) answers.push(mcpReq.inputResponses.answer)
        for (const request of requests.slice(answers.length)) {
          if (era === 'modern')
            return inputRequired({ inputRequests: { answer: request as never }, requestState: JSON.stringify(answers) })
          answers.push(await mcpReq.send(request as never))
        }
        seen.finished += 1
        return finish(answers.map((answer) => JSON.stringify((answer as { content: unknown }).content)).join(' '))
      }
    server.registerTool('ask', {}, asking([FORM, SAMPLING], said) as never)
    const read = asking([FORM], (text) => ({ contents: [{ uri: 'zoo://diary', text }] }))
    server.registerResource('diary', 'zoo://diary', {}, ((_: URL, context: ServerContext) => read(context)) as never)
    for (const method of ['resources/subscribe', 'resources/unsubscribe'] as const)
      server.server.setRequestHandler(method, () => ({}))
    server.registerTool('work', {}, async ({ mcpReq }) => {
      for (const progress of [1, 2, 3, 4]) {
        await mcpReq.notify({
          method: 'notifications/progress',
          params: { progressToken: mcpReq._meta?.progressToken ?? 0, progress },
        })
        await mcpReq.log(progress === 1 ? 'error' : 'debug', `step ${progress}`)
        await sleep(20)
      }
      return said('Done.')
    })
    server.registerTool('wait', {}, ({ mcpReq: { signal } }) => {
      seen.started += 1
      return new Promise((resolve) => signal.addEventListener('abort', () => resolve(said(`${++seen.cancelled}`))))
    })
    return server
  })
  return { ...served, seen }
}

export const ANSWERING = { capabilities: { elicitation: {}, sampling: {} } }
export const NAME = { action: 'accept' as const, content: { name: 'Ana' } }
export const SAMPLE = { role: 'assistant' as const, model: 'm', content: { type: 'text' as const, text: 'Hello' } }
export const ANSWERED = '{"name":"Ana"} {"type":"text","text":"Hello"}'
