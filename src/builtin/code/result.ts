import { clip, plural } from '../../base/text.ts'
import type { ToolResult } from '../../core/result.ts'
import type { CallContext } from '../../core/tool.ts'
import { parseJson, printJson } from '../../json/value.ts'
import { toWire, wireToBytes } from '../../json/wire.ts'
import { fitted } from '../../sources/openapi/result/reshape.ts'
import { keep, keepingFor } from '../kept-results.ts'
import type { BuiltinOptions } from '../tool.ts'
import type { InnerCalls, Write } from './inner-calls.ts'
import type { Failure, Outcome } from './protocol.ts'

const MAX_DEPTH = 1000
const ENVELOPE_SIZE = '{"data":}'.length
const NO_RESULT = 'The script returned nothing. Its code is the body of a function, so end it with "return".'

/** A script can return deeper JSON than a parser should be given. */
function dataOf(json: string): unknown {
  try {
    return parseJson(Buffer.from(json), MAX_DEPTH)
  } catch {
    return json
  }
}

function reportOf({ error, line, status, data }: Failure, all: Write[]): string {
  const writes = all.filter((write) => write.error === undefined)
  const failedWrites = all.filter((write) => write.error !== undefined)
  const note = `${plural(writes.length, 'write')} went through. Nothing is undone, and another run starts from the top.`
  return printJson({
    error: line ? `Line ${line}: ${error}` : error,
    status,
    data: data && dataOf(data),
    note: all.length > 0 ? note : undefined,
    writes,
    failedWrites: failedWrites.length > 0 ? failedWrites : undefined,
  })
}

/** What the script returned, or a report of why it stopped and what it wrote. Its log follows in a second block. */
export function scriptResult(
  outcome: Outcome,
  logs: readonly string[],
  { writes, tools }: InnerCalls,
  call: CallContext,
  options: BuiltinOptions,
): ToolResult {
  const isError = 'error' in outcome
  // Without a client, as on the command line, there is no context to spare and no way to read on.
  const limit = call.client ? options.maxResultSize : Infinity
  const log = logs.length > 0 ? [clip(`Logged:\n${logs.join('\n')}`, limit / 2)] : []
  const maxSize = limit - (log[0]?.length ?? 0)
  let text = isError ? reportOf(outcome, [...writes]) : (outcome.json ?? NO_RESULT)
  if (text.length > maxSize) {
    const keeping = keepingFor(call, options)
    const { note, data, whole } = fitted(dataOf(text), { maxSize: maxSize - ENVELOPE_SIZE, keeping, advice: 'none' })
    if (keeping && whole) keep(keeping.id, whole, [...tools], call, options)
    text = `{"note":${JSON.stringify(note ?? '')},"data":${wireToBytes(data)}}`
  }
  const content = toWire([text, ...log].map((text) => ({ type: 'text', text })))
  return { content, structured: undefined, isError, status: undefined }
}
