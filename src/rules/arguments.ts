// A condition must see the arguments as the backend will. Those that could be read in two ways are refused.
import { FerruleError } from '../base/error.ts'
import { baseName, foldCase } from '../base/field-names.ts'
import { remember } from '../base/lazy.ts'
import { clip } from '../base/text.ts'
import type { ArgumentShape } from '../core/rules.ts'
import type { ApiTool } from '../core/source.ts'
import type { CallContext, PreparedCall } from '../core/tool.ts'
import { isObject, type JsonObject } from '../json/value.ts'
import { UNCHECKED_ARGUMENT } from '../sources/openapi/request/argument.ts'

const foldedNames = new WeakMap<ArgumentShape, Map<string, string>>()

function refusal(complaint: string): FerruleError {
  return new FerruleError('invalid_arguments', `${complaint}, and a rule reads this tool's arguments.`)
}

function checkUndeclared(keys: string[], shape: ArgumentShape): void {
  const declared = remember(
    foldedNames,
    shape,
    () => new Map(Array.from(shape.names, (name) => [foldCase(name), name])),
  )
  const given = new Map(keys.map((key) => [foldCase(key), key]))
  for (const key of keys) {
    if (shape.names.has(key)) continue
    const twins = [foldCase(key), baseName(key)].flatMap((name) => [declared.get(name), given.get(name)])
    const twin = twins.find((other) => other !== undefined && other !== key)
    if (twin === undefined) continue
    throw refusal(`The key ${JSON.stringify(clip(key, 80))} could be taken for ${JSON.stringify(clip(twin, 80))}`)
  }
}

function checkKeys(value: unknown, shape: ArgumentShape): void {
  if (Array.isArray(value)) for (const item of value) checkKeys(item, shape.item())
  if (!isObject(value)) return
  const keys = Object.keys(value)
  if (keys.some((key) => !shape.names.has(key))) checkUndeclared(keys, shape)
  for (const key of keys) if (typeof value[key] === 'object') checkKeys(value[key], shape.member(key))
}

/** The arguments that conditions are evaluated on. Throws for any that a backend could read in another way. */
export function argumentsForRules(tool: ApiTool, prepared: PreparedCall, call: CallContext): JsonObject {
  const shape = tool.argumentShape()
  if (prepared.args[UNCHECKED_ARGUMENT] === true && !shape.names.has(UNCHECKED_ARGUMENT)) {
    throw refusal(`${UNCHECKED_ARGUMENT} would skip the checks`)
  }
  if (call.message?.hasRepeatedKeys) throw refusal('An object has the same key twice')
  checkKeys(prepared.args, shape)
  return prepared.argsForRules?.() ?? prepared.args
}
