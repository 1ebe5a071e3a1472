import type { CallToolResult, Client } from '@modelcontextprotocol/client'
import { expect } from 'vitest'
import { envelopeOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { connect } from '../support/official-clients.ts'
import { run, start } from '../support/process.ts'

/** Every job is done both ways, each with one of the two official clients. */
export const MODES = ['list', 'search'] as const
type Mode = (typeof MODES)[number]
type Args = Record<string, unknown>

const READS_AT_ONCE = 32

/** A result as the model reads it. `status` and `headers` are missing where the result is the body alone. */
function answerOf(result: CallToolResult) {
  const { _http, ...body } = (result.structuredContent ?? {}) as Record<string, object>
  const text = textOf(result)
  const hasEnvelope = /^\{"(note|status)":.*"statusText":/s.test(text)
  const { status, headers, data, note } = hasEnvelope ? envelopeOf(result) : { ..._http, data: body }
  const blob = result.content.flatMap((block) => ('resource' in block ? [block.resource] : []))[0]
  const bytes = Buffer.from(blob && 'blob' in blob ? blob.blob : '', 'base64')
  return { isError: result.isError === true, text, status, headers, data, note, bytes }
}

/** Finds an operation from the agent's own words, and checks that its description offers these arguments. */
async function search(client: Client, query: string, name: string, args: Args) {
  const found = await client.callTool({ name: 'search_tools', arguments: { query } })
  const names = (found.structuredContent as { tools: { name: string }[] }).tools.map((tool) => tool.name)
  expect(names, query).toContain(name)
  const { callWith, inputSchema } = envelopeOf(await client.callTool({ name: 'describe_tool', arguments: { name } }))
  if (!('_unchecked' in args))
    expect(Object.keys(inputSchema.properties)).toEqual(expect.arrayContaining(Object.keys(args)))
  return callWith
}

/** Serves one API with default settings, and connects an official client. `api` is its entry in the config. */
export async function startAgent(mode: Mode, api: object) {
  const { write } = scratch()
  const configFor = (discovery: Mode) => write(`${discovery}.json`, { apis: { api }, servers: { api: { discovery } } })
  const { url } = await start(['serve', '--config', configFor(mode)])
  const client = await connect(mode === 'list' ? 'sdk 1.x' : 'client 2.x, 2026-07-28', { url })
  // Once it has the list, the client checks each structured result against its tool's output schema.
  const { tools } = await client.listTools()
  const call = async (name: string, args: Args, callWith?: string) =>
    answerOf(
      await client.callTool(
        callWith ? { name: callWith, arguments: { name, arguments: args } } : { name, arguments: args },
      ),
    )

  /** Calls an operation, whatever comes of it. `words` are what the agent would search for. */
  async function attempt(words: string, name: string, args: Args = {}) {
    return call(name, args, mode === 'search' ? await search(client, words, name, args) : undefined)
  }

  /** Calls an operation that must succeed. */
  async function step(words: string, name: string, args: Args = {}) {
    const answer = await attempt(words, name, args)
    expect(answer.isError, `${name}: ${answer.text.slice(0, 1000)}`).toBe(false)
    return answer
  }

  /**
   * Calls every read that needs no arguments. Only the backend may fail one, and not with a 2xx. Gives the names of those
   * that succeeded. `shorten` gives the arguments that end a read which would run until the timeout, or false to skip it.
   */
  async function readEverything(shorten: (name: string) => Args | false = () => ({})) {
    const listing = () => run(['tools', '--json', '--config', configFor('list')])
    const operations: typeof tools = mode === 'list' ? tools : JSON.parse((await listing()).stdout).tools
    const reads = operations.filter((tool) => tool.annotations?.readOnlyHint && !tool.inputSchema.required?.length)
    const succeeded: string[] = []
    const faults: string[] = []
    const pending = reads.values()
    async function work() {
      for (const { name } of pending) {
        const args = shorten(name)
        if (!args) continue
        const { isError, status, text } = await call(name, args, mode === 'search' ? 'call_read_tool' : undefined)
        if (!isError) succeeded.push(name)
        else if (!(status >= 300)) faults.push(`${name}: ${text.slice(0, 400)}`)
      }
    }
    await Promise.all(Array.from({ length: READS_AT_ONCE }, work))
    expect(faults).toEqual([])
    return succeeded
  }

  return { tools, attempt, step, readEverything }
}
