import { FerruleError } from '../base/error.ts'
import { lazy } from '../base/lazy.ts'
import { didYouMean } from '../base/suggest.ts'
import { clip } from '../base/text.ts'
import type { ScriptLimits } from '../config/scripts.ts'
import type { BuiltinTool } from '../core/catalog.ts'
import type { ApiTool } from '../core/source.ts'
import type { CallContext, Definition, PreparedCall } from '../core/tool.ts'
import type { JsonObject } from '../json/value.ts'
import { compileArgumentCheck } from '../sources/openapi/plain-schema.ts'
import { SEARCH } from './definitions.ts'

export interface BuiltinLimits {
  max_json_depth: number
  max_kept_size: number
  scripts: ScriptLimits
}

/** What the gateway's own tools know of their server. */
export interface BuiltinOptions {
  tools: ReadonlyMap<string, ApiTool>
  maxResultSize: number
  /** Whether its anonymous callers may be several people. */
  isPublic: boolean
  isSearched: boolean
  /** The server's rules as text, by which to tell that a reload has changed them. */
  rulesText: string
  limits: BuiltinLimits
}

interface Behaviour<Args> extends Pick<BuiltinTool, 'warmUp'> {
  run(args: Args, call: CallContext): ReturnType<PreparedCall['run']>
  preview?(args: Args, call: CallContext): ReturnType<PreparedCall['preview']>
}

/** A tool whose arguments are checked against its definition, and so have the type `Args`. */
export function builtinTool<Args>(
  definition: Definition,
  { limits }: Pick<BuiltinOptions, 'limits'>,
  { run, preview, warmUp }: Behaviour<Args>,
): BuiltinTool {
  const check = lazy(() => compileArgumentCheck(definition.inputSchema, limits.max_json_depth))
  return {
    name: definition.name,
    description: definition.description ?? '',
    isReadOnly: definition.annotations?.readOnlyHint ?? false,
    scopes: [],
    definition: () => definition,
    prepare(given: JsonObject): PreparedCall {
      const args = check()(given)
      return { args, preview: (call) => preview?.(args as Args, call), run: (call) => run(args as Args, call) }
    },
    warmUp,
  }
}

export function unknownOperation(
  name: string,
  { tools, isSearched }: BuiltinOptions,
  { caller }: CallContext,
): FerruleError {
  const visible = [...tools.values()].filter((tool) => caller.may(tool)).map((tool) => tool.name)
  const remedy = didYouMean(name, visible) || (isSearched ? ` Find one with ${SEARCH}.` : '')
  return new FerruleError('invalid_usage', `There is no operation named ${JSON.stringify(clip(name, 80))}.${remedy}`)
}
