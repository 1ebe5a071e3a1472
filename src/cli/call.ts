import { isUtf8 } from 'node:buffer'
import { buffer } from 'node:stream/consumers'
import { FerruleError, messageOf } from '../base/error.ts'
import { decodeFile, formatSize, printable } from '../base/text.ts'
import type { Flags } from '../config/flags.ts'
import { headerPairs } from '../config/pairs.ts'
import { callTool, previewTool } from '../core/call.ts'
import { Refusal } from '../core/refusal.ts'
import { resultMembers, type ToolResult } from '../core/result.ts'
import type { Preview } from '../core/tool.ts'
import { splice, splicedToBytes } from '../json/splice.ts'
import { isObject, type JsonObject, parseJson } from '../json/value.ts'
import { chooseServer, inspect, operatorCall } from './inspect.ts'

interface CallFlags extends Flags {
  server?: string
  callerHeader?: string[]
  dryRun?: boolean
  json?: boolean
}

async function readArguments(given: string, maxDepth: number): Promise<JsonObject> {
  const text = given === '-' ? decodeFile(await buffer(process.stdin), 'stdin') : given
  const expected = `The arguments must be a JSON object, such as '{"id": 7}'.`
  try {
    const args = parseJson(Buffer.from(text), maxDepth)
    if (isObject(args)) return args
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
    if (type === 'text') console.log(printable(text))
    else console.error(`The ${type} in the result is not shown. --json prints it, as base64.`)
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
    catalog.assertCanSend()
    const args = await readArguments(json, config.limits.max_json_depth)
    const call = operatorCall(catalog, headerPairs(flags.callerHeader, '--caller-header'))
    try {
      if (flags.dryRun) {
        const request = await previewTool(catalog.find(name, call.caller), args, call)
        if (request) return printRequest(request)
        throw new FerruleError('invalid_usage', `${name} has no request of its own. Name the operation itself.`)
      }
      const result = await callTool(name, args, call)
      if (flags.json) process.stdout.write(splicedToBytes(splice`{${resultMembers(result)}}\n`))
      else printResult(result)
      if (result.isError) process.exitCode = 1
    } catch (error) {
      throw error instanceof Refusal ? new FerruleError('invalid_usage', error.message) : error
    }
  })
}
