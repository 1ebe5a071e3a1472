// What `ferrule check` can see that would make every call of a tool fail.
import { remember } from '../../base/lazy.ts'
import { isBinaryType } from '../../base/media-type.ts'
import { plural } from '../../base/text.ts'
import type { Tool } from '../../core/tool.ts'
import type { Operation } from './document/operation.ts'
import { isStructured } from './request/text.ts'
import { unsatisfiableProperties } from './schema/validation/satisfiable.ts'
import type { OpenApiSource } from './source.ts'
import { OperationTool } from './tool.ts'

function argumentObstacles({ inputSchema }: OperationTool): string[] {
  return unsatisfiableProperties(inputSchema).map(
    (key) => `No value fits the required argument "${key}", so every call is refused. Correct its schema.`,
  )
}

function bodyObstacles({ signature: { body }, source }: OperationTool): string[] {
  const { flattener } = source.schemas
  const hasNoEncoder = body?.all.every(
    ({ kind, type, media }) => kind === 'bytes' && isBinaryType(type) && isStructured(flattener, media.schema),
  )
  if (!body || !hasNoEncoder) return []
  const complaint = `A body cannot be encoded as ${body.listed[0].type}, so agents must give it ready-made, in base64.`
  return [`${complaint} If the backend takes JSON too, declare that.`]
}

/** Whether something stands where a scheme wants its credential: a setting, or an argument. */
function isProvided(name: string, operation: Operation, { description, backend, config }: OpenApiSource): boolean {
  const scheme = description.securitySchemes.get(name)
  if (!scheme || Object.hasOwn(config.credentials, name)) return true
  if (scheme.type === 'other') return config.tls?.cert !== undefined
  const { supplied } = backend.channelOf(operation)
  const [place, written] = scheme.type === 'apiKey' ? [scheme.in, scheme.name] : (['header', 'authorization'] as const)
  return (
    supplied[place].has(place === 'header' ? written.toLowerCase() : written) ||
    (place === 'cookie' && supplied.header.has('cookie')) ||
    operation.parameters.some((one) => one.in === place && one.name.toLowerCase() === written.toLowerCase())
  )
}

/** The schemes that an operation lacks, in words, unless one of its alternative requirements is met. */
function missingSchemes(operation: Operation, source: OpenApiSource): string | undefined {
  const missing = (operation.security ?? []).map((requirement) =>
    [...requirement.keys()].filter((name) => !isProvided(name, operation, source)),
  )
  if (missing.length === 0 || missing.some((names) => names.length === 0)) return undefined
  return [...new Set(missing.map((names) => names.map((name) => `"${name}"`).join(' and ')))].join(', or ')
}

function reportForSource(source: OpenApiSource, tools: OperationTool[]): void {
  const { diagnostics } = source.description
  const lacking = new Map<string, Set<Operation>>()
  for (const tool of tools) {
    const { operation } = tool
    for (const kind of tool.unlessBroken(() => [...argumentObstacles(tool), ...bodyObstacles(tool)]) ?? []) {
      const message = `${operation.method} ${operation.path}: ${kind}`
      diagnostics.push({ severity: 'warning', message, kind, nodes: [operation.node] })
    }
    const schemes = missingSchemes(operation, source)
    if (schemes) remember(lacking, schemes, () => new Set()).add(operation)
  }
  for (const [schemes, operations] of lacking) {
    const complaint = `No credential is set for ${schemes}, required by ${plural(operations.size, 'operation')}.`
    const message = `${complaint} Give one under "credentials" (--credential).`
    diagnostics.push({ severity: 'warning', message, nodes: Array.from(operations, ({ node }) => node).slice(0, 1) })
  }
}

/** Adds a warning to its document's diagnostics for each obstacle of the operations among these tools. */
export function reportObstacles(tools: Tool[]): void {
  const bySource = new Map<OpenApiSource, OperationTool[]>()
  for (const tool of tools) if (tool instanceof OperationTool) remember(bySource, tool.source, () => []).push(tool)
  for (const [source, own] of bySource) reportForSource(source, own)
}
