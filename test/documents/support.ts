import { expect } from 'vitest'
import { textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { type Setup, serveZoo } from '../support/gateway.ts'
import { connect } from '../support/official-clients.ts'
import { documentOf, gives, shape, takes } from '../support/openapi.ts'
import { portabilityFaults } from '../support/portability.ts'

export const OK = { responses: { 200: { description: 'Done.' } } }

export const swaggerOf = (operations: Record<string, object>, rest = {}) =>
  documentOf(operations, { openapi: undefined, swagger: '2.0', ...rest })

/** Writes files by their names, and gives the path of the first. */
export function writeAll(files: Record<string, unknown>) {
  const { write } = scratch()
  return Object.entries(files).map(([name, content]) => write(name, content))[0] as string
}

/** Serves a document whose tools must be portable, and must be taken by the strictest official client. */
export async function servePortably(setup: Setup) {
  const served = await serveZoo({ server: { discovery: 'list' }, ...setup })
  const { mcp, backend, url } = served
  const tools = await mcp.list()
  expect(portabilityFaults(tools)).toEqual([])
  const client = await connect('sdk 1.x', { url })
  await client.listTools()

  /** The request as one line, `POST /birds {"a":1}`, or else the text of the refusal. */
  async function send(args: object = {}, name: string = tools[0].name) {
    const before = backend.requests.length
    const { result } = await mcp.call(name, args)
    const sent = backend.requests[before]
    return sent ? `${sent.method} ${sent.url} ${sent.text}`.trimEnd() : textOf(result)
  }
  return { ...served, tools, client, send }
}

/** Serves one operation that takes and gives an object whose `value` has this schema. */
export async function serveValue(value: unknown, schemas = {}, openapi = '3.0.3') {
  const operation = { operationId: 'probe', ...takes(shape({ value })), ...gives(shape({ value })) }
  const document = documentOf({ 'POST /x': operation }, { openapi, components: { schemas } })
  const served = await servePortably({ document })
  const [{ inputSchema, outputSchema }] = served.tools
  const sendValue = (given: unknown) => served.send({ requestBody: { value: given } })
  return {
    ...served,
    inputSchema,
    outputSchema,
    input: inputSchema.properties.requestBody.properties.value,
    output: outputSchema.properties.value,
    sendValue,
    isTaken: async (given: unknown) => (await sendValue(given)) === `POST /x ${JSON.stringify({ value: given })}`,
  }
}
