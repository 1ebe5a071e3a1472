// Under `has()`, a misspelt argument would turn its rule off.
import { didYouMean } from '../base/suggest.ts'
import type { Unmatched } from '../core/patterns.ts'
import type { ApiTool } from '../core/source.ts'

type Mistake = Omit<Unmatched, 'path'>

/** An operation's arguments are all declared. */
function unknownArgument(name: string, tools: readonly ApiTool[]): string | undefined {
  const namesOf = (tool: ApiTool): string[] => Object.keys(tool.unlessBroken(() => tool.inputSchema.properties) ?? {})
  if (name.startsWith('_') || tools.some((tool) => namesOf(tool).includes(name))) return undefined
  const known = new Set(tools.flatMap(namesOf))
  const remedy = didYouMean(name, known) || (known.has('requestBody') ? ' A body is under args.requestBody.' : '')
  return `None of this rule's tools has the argument "${name}".${remedy}`
}

/** A body, and an MCP server's tool, may take more than they declare, so only a near miss is a mistake. */
function nearMiss(keys: readonly string[], tools: readonly ApiTool[]): string | undefined {
  const [parents, name] = [keys.slice(0, -1), keys.at(-1) as string]
  const namesOf = (tool: ApiTool): string[] => [
    ...parents.reduce((shape, key) => shape.member(key), tool.argumentShape()).names,
  ]
  const declares = (tool: ApiTool): boolean => tool.unlessBroken(() => namesOf(tool).includes(name)) ?? false
  if (tools.some(declares)) return undefined
  const remedy = didYouMean(name, new Set(tools.flatMap((tool) => tool.unlessBroken(() => namesOf(tool)) ?? [])))
  if (!remedy) return undefined
  const otherwise = `If not, write '${name}' in ${['args', ...parents].join('.')}.`
  return `None of this rule's tools declares "${keys.join('.')}".${remedy} ${otherwise}`
}

/** `asked` has the keys that lead from `args` to each value that a condition asks `has()` about. */
export function misspeltArguments(asked: readonly string[][], tools: readonly ApiTool[]): Mistake[] {
  if (tools.length === 0) return []
  const areOperations = tools.every(({ origin }) => origin.route)
  return asked.flatMap((keys) => {
    const message =
      areOperations && keys.length === 1 ? unknownArgument(keys[0] as string, tools) : nearMiss(keys, tools)
    return message ? { text: `args.${keys.join('.')}`, explain: () => message } : []
  })
}
