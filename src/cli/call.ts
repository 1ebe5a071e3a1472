import { isUtf8 } from 'node:buffer'
import { buffer } from 'node:stream/consumers'
import { FerruleError, messageOf } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import { decodeFile, formatSize, plural, printable } from '../base/text.ts'
import type { Config } from '../config/config.ts'
import type { Flags } from '../config/flags.ts'
import { headerPairs } from '../config/pairs.ts'
import { callTool, previewTool } from '../core/call.ts'
import type { Server } from '../core/catalog.ts'
import { InputRequired } from '../core/input.ts'
import { Refusal } from '../core/refusal.ts'
import { resultMembers, type ToolResult } from '../core/result.ts'
import { ApiTool } from '../core/source.ts'
import type { CallContext, Preview } from '../core/tool.ts'
import { Pools } from '../http-client/pools.ts'
import { ParsedText } from '../json/repeated-keys.ts'
import { splice, splicedToBytes } from '../json/splice.ts'
import { isObject, type JsonObject, parseJson } from '../json/value.ts'
import { Oversight } from '../runtime/oversight.ts'
import { createStore } from '../store/open.ts'
import { askOnTerminal, consumerCaller, terminalClient } from './caller.ts'
import { chooseServer, inspect, operatorCall } from './inspect.ts'

interface CallFlags extends Flags {
  server?: string
  callerHeader?: string[]
  as?: string
  dryRun?: boolean
  json?: boolean
}

async function readArguments(given: string, maxDepth: number): Promise<{ args: JsonObject; message: ParsedText }> {
  const text = given === '-' ? decodeFile(await buffer(process.stdin), 'stdin') : given
  const expected = `The arguments must be a JSON object, such as '{"id": 7}'.`
  try {
    const bytes = Buffer.from(text)
    const args = parseJson(bytes, maxDepth)
    if (isObject(args)) return { args, message: new ParsedText(bytes, args) }
  } catch (cause) {
    throw new FerruleError('invalid_usage', `${expected} ${messageOf(cause)}`, { cause })
  }
  throw new FerruleError('invalid_usage', expected)
}

function printRequest({ method, url, headers, body }: Preview): void {
  const head = [`${method} ${url}`, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)]
  console.log(head.map(printable).join('\n'))
  if (!body?.length) return
  const shown = isUtf8(body) || !process.stdout.isTTY ? body : `(${formatSize(body.length)} of bytes)`
  for (const part of ['\n', shown, '\n']) process.stdout.write(part)
}

function printResult({ content }: ToolResult): void {
  for (const { type, text } of JSON.parse(splicedToBytes(content).toString())) {
    if (type === 'text')
      console.log(
        text
          .split(/\r?\n/)
          .map((line: string) => line.split('\t').map(printable).join('\t'))
          .join('\n'),
      )
    else console.error(`The ${type} in the result is not shown. --json prints it, as base64.`)
  }
}

const STDERR: Log = { info: () => {}, warn, error: warn }

function warn(message: string): void {
  console.error(printable(`warning: ${message}`))
}

/** What rules have set for a tool, whatever its arguments. */
function describeSettings({ appliedRules, isReadOnly }: ApiTool): string[] {
  return (appliedRules?.own ?? []).flatMap(({ label, scopes, rate_limit, treat_as_read }) => {
    const effects = [
      scopes && `needs the scopes: ${scopes.join(', ')}`,
      rate_limit && `allows ${plural(rate_limit.calls, 'call')} in ${rate_limit.seconds} s`,
      treat_as_read && isReadOnly && 'treats the tool as read-only',
    ]
    return effects.flatMap((effect) => (effect ? `${label} ${effect}.` : []))
  })
}

/** What each rule would do goes to stderr, so that stdout is the request alone. */
async function dryRun(name: string, args: JsonObject, call: CallContext): Promise<void> {
  const request = await previewTool(call.server.catalog.find(name, call.caller), args, call)
  if (!request) throw new FerruleError('invalid_usage', `${name} has no request of its own. Name the operation itself.`)
  const { lines = [], isRefused = false } = (call.prepared && call.tool?.rules?.explain(call.prepared, call)) ?? {}
  printRequest(request)
  const notes = call.tool instanceof ApiTool ? describeSettings(call.tool) : []
  for (const line of [...notes, ...lines]) console.error(printable(`Rule ${line}`))
  if (isRefused) process.exitCode = 1
}

async function callAndAsk(name: string, args: JsonObject, call: CallContext): Promise<ToolResult> {
  const client = terminalClient()
  const result = await callTool(name, args, { ...call, client })
  const answered = client && result instanceof InputRequired && (await askOnTerminal(client, result.question))
  return answered ? callTool(name, args, { ...call, client: answered }) : result
}

/** Runs a step with the audit and the approvals that a gateway on this config has. */
async function overseen(
  server: string,
  config: Config,
  step: (parts: Partial<Server>) => Promise<void>,
): Promise<void> {
  const [store, pools] = [createStore(config), new Pools()]
  const oversight = new Oversight({ log: STDERR, store, pools }, 'cli')
  const { admin, redis } = config
  // A running gateway's console can approve the call only if it reads the same store.
  if (admin?.console && admin.port > 0 && (redis ?? config.store))
    oversight.consoleUrl = `http://localhost:${admin.port}/`
  try {
    await step(await oversight.partsOf(server, config))
  } finally {
    await oversight.close()
    await Promise.all([store.close(), pools.close()])
  }
}

export async function call(positionals: string[], flags: CallFlags): Promise<void> {
  const [document, name, json = '{}', extra] =
    flags.config || flags.wildcard ? [undefined, ...positionals] : positionals
  if (name === undefined || extra !== undefined) {
    throw new FerruleError('invalid_usage', 'Expected a document or --config, then a tool, then its arguments as JSON.')
  }
  await inspect(document, flags, async ({ servers, config }) => {
    const offering = new Map([...servers].filter(([, catalog]) => catalog.tools.has(name)))
    const catalog = chooseServer(flags.server === undefined && offering.size > 0 ? offering : servers, flags.server)
    const server = [...servers.keys()].find((one) => servers.get(one) === catalog) as string
    catalog.assertCanSend()
    const { args, message } = await readArguments(json, config.limits.max_json_depth)
    const own = operatorCall(catalog, headerPairs(flags.callerHeader, '--caller-header'))
    const caller = flags.as === undefined ? own.caller : consumerCaller(flags.as, server, config, STDERR)
    const call = { ...own, caller, message }
    try {
      if (flags.dryRun) return await dryRun(name, args, call)
      await overseen(server, config, async (parts) => {
        const result = await callAndAsk(name, args, { ...call, server: { ...call.server, name: server, ...parts } })
        if (flags.json) process.stdout.write(splicedToBytes(splice`{${resultMembers(result)}}\n`))
        else printResult(result)
        if (result.isError) process.exitCode = 1
      })
    } catch (error) {
      throw error instanceof Refusal ? new FerruleError('invalid_usage', error.message) : error
    }
  })
}
