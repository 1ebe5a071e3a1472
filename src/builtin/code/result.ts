import { clip, plural } from '../../base/text.ts'
import type { ToolResult } from '../../core/result.ts'
import type { CallContext } from '../../core/tool.ts'
import { objectOf, parseJson, printJson } from '../../json/value.ts'
import { toWire } from '../../json/wire.ts'
import { keep, keepingFor } from '../kept-results.ts'
import { reshapeJson } from '../read-result.ts'
import type { BuiltinOptions } from '../tool.ts'
import { type InnerCalls, textOf, type Write } from './inner-calls.ts'
import type { Failure, Outcome } from './protocol.ts'

const NO_RESULT = 'The script returned undefined. It is the body of a function: await each call, and end with "return".'

function noteOn(all: Write[]): string {
  const done = all.filter((write) => write.error === undefined)
  return `${plural(done.length, 'write')} went through. Nothing is undone, and another run starts from the top.`
}

/** An agent that is only told to add a `return` would run the script again, writes and all. */
function withoutResult(all: Write[]): string {
  return all.length > 0 ? `The script ended and returned nothing. ${noteOn(all)}` : NO_RESULT
}

function reportOf({ error, line, status, data }: Failure, all: Write[]): string {
  const writes = all.filter((write) => write.error === undefined)
  const failedWrites = all.filter((write) => write.error !== undefined)
  const report = printJson({
    error: line ? `Line ${line}: ${error}` : error,
    status,
    note: all.length > 0 ? noteOn(all) : undefined,
    writes,
    failedWrites: failedWrites.length > 0 ? failedWrites : undefined,
  })
  return data ? `${report.slice(0, -1)},"data":${data}}` : report
}

/** What the script returned, or a report of why it stopped and what it wrote. Its log follows in a second block. */
export async function scriptResult(
  outcome: Outcome,
  logs: readonly string[],
  { writes, tools }: InnerCalls,
  call: CallContext,
  options: BuiltinOptions,
): Promise<ToolResult> {
  const isError = 'error' in outcome
  // Without a client, as on the command line, there is no context to spare and no way to read on.
  const limit = call.client ? options.maxResultSize : Infinity
  const log = logs.length > 0 ? [clip(`Logged:\n${logs.join('\n')}`, limit / 2)] : []
  const maxSize = limit - (log[0]?.length ?? 0)
  let text = isError ? reportOf(outcome, [...writes]) : (outcome.json ?? withoutResult([...writes]))
  if (text.length > maxSize) {
    const keeping = keepingFor(call, options)
    const shortened = await reshapeJson(Buffer.from(text), { maxSize, keeping, advice: 'none' })
    if (keeping && shortened.envelope?.whole) keep(keeping.id, shortened.envelope.whole, [...tools], call, options)
    // No backend gave this, so the envelope's status would mislead.
    const { note, data } = objectOf(parseJson(Buffer.from(textOf(shortened)), Infinity))
    text = printJson({ note, data })
  }
  const content = toWire([text, ...log].map((text) => ({ type: 'text', text })))
  return { content, structured: undefined, isError, status: undefined }
}
