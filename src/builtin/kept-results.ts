// The whole of each result that was shortened, kept so that an agent can read on without another call to the backend.
import { randomUUID } from 'node:crypto'
import { runTool } from '../core/call.ts'
import type { ToolResult } from '../core/result.ts'
import type { ApiTool } from '../core/source.ts'
import type { CallContext, Shaping } from '../core/tool.ts'
import type { JsonObject } from '../json/value.ts'
import { type Wire, wireToBytes } from '../json/wire.ts'
import type { BuiltinOptions } from './tool.ts'

export const KEPT_MINUTES = 10
/** Each result counts as at least this, which bounds their number too. */
const LEAST_SIZE = 16 * 1024

interface Kept {
  owner: string
  server: string
  json: Buffer
  /** The tools whose answers it may hold: by name, what each was when it answered. */
  tools: ReadonlyMap<string, string>
  expiry: NodeJS.Timeout
}

/** By id, oldest first. They outlast reloads. */
const results = new Map<string, Kept>()
const bytesByOwner = new Map<string, number>()
let totalBytes = 0

/** A server that is neither public nor guarded has one user, on this machine. */
function ownerOf({ caller }: CallContext, { isPublic }: BuiltinOptions): string | undefined {
  return caller.owner ?? (isPublic ? undefined : 'local')
}

/** A new rule, or a new `select` of the operator's, may be there to hide what the kept answer shows. */
function identityOf({ api, origin, settings, rules }: ApiTool, { rulesText }: BuiltinOptions): string {
  return JSON.stringify([api.name, origin.name, settings.select?.expression, rules && rulesText])
}

function count(owner: string, bytes: number): void {
  const held = (bytesByOwner.get(owner) ?? 0) + bytes
  if (held > 0) bytesByOwner.set(owner, held)
  else bytesByOwner.delete(owner)
  totalBytes += bytes
}

function drop(id: string): void {
  const { owner, json, expiry } = results.get(id) as Kept
  clearTimeout(expiry)
  results.delete(id)
  count(owner, -Math.max(json.length, LEAST_SIZE))
}

/** Room is taken from whoever holds the most, so that one caller's flood pushes out its own results. */
function dropOne(spared: string): void {
  const held = ([, { owner }]: [string, Kept]): number => bytesByOwner.get(owner) ?? 0
  const others = [...results].filter(([id]) => id !== spared)
  drop(others.reduce((chosen, other) => (held(other) > held(chosen) ? other : chosen))[0])
}

/** The terms on which a call's result would be kept. Nothing is kept for a caller who could not come back for it. */
export function keepingFor(call: CallContext, options: BuiltinOptions): Shaping['keeping'] {
  if (!call.client || ownerOf(call, options) === undefined) return undefined
  return { id: randomUUID().slice(-12), maxSize: options.limits.max_kept_size }
}

export function keep(id: string, json: Wire, tools: ApiTool[], call: CallContext, options: BuiltinOptions): void {
  const owner = ownerOf(call, options) as string
  results.set(id, {
    owner,
    server: call.server.name,
    json: wireToBytes(json),
    tools: new Map(tools.map((tool) => [tool.name, identityOf(tool, options)])),
    expiry: setTimeout(drop, KEPT_MINUTES * 60_000, id).unref(),
  })
  count(owner, Math.max(json.length, LEAST_SIZE))
  while (totalBytes > options.limits.max_kept_size && results.size > 1) dropOne(id)
}

/** A kept result's JSON, if it is this caller's and the caller may still call the tools that gave it. */
export function keptResult(id: string, call: CallContext, options: BuiltinOptions): Buffer | undefined {
  const kept = results.get(id)
  if (!kept || kept.owner !== ownerOf(call, options) || kept.server !== call.server.name) return undefined
  const mayRead = [...kept.tools].every(([name, identity]) => {
    const tool = options.tools.get(name)
    return tool && identityOf(tool, options) === identity && call.caller.may(tool)
  })
  return mayRead ? kept.json : undefined
}

/** Runs a tool with its result held to `max_result_size`, and keeps the whole of one that is shortened. */
export async function runShortened(
  tool: ApiTool,
  args: JsonObject,
  call: CallContext,
  options: BuiltinOptions,
  { select, isDirect }: Shaping,
): Promise<ToolResult> {
  const keeping = keepingFor(call, options)
  // Where the whole is not kept, only a read can be made again for the rest.
  const advice = tool.isReadOnly && !isDirect ? 'select' : 'none'
  call.shaping = { select, isDirect, maxSize: options.maxResultSize, keeping, advice }
  const result = await runTool(tool, args, call)
  if (!keeping || !result.envelope?.whole) return result
  keep(keeping.id, result.envelope.whole, [tool], call, options)
  return { ...result, envelope: { ...result.envelope, whole: undefined } }
}
