// The tool that stands in for a source's own until a person has connected their account.
import { toWire } from '../json/wire.ts'
import type { ToolResult } from './result.ts'
import type { Api } from './source.ts'
import type { Tool } from './tool.ts'

export function connectToolName(api: string): string {
  return `connect_${api}`
}

export function connectedResult(api: string): ToolResult {
  const text = `${api} is connected. List the tools again to see its own.`
  return { content: toWire([{ type: 'text', text }]), structured: undefined, isError: false, status: undefined }
}

/** Once a person has connected, the tool is no longer listed. Their agent calls it again, and is told of that. */
export function formerConnectTool(name: string, apis: readonly Api[]): Tool | undefined {
  const api = apis.find((one) => name === connectToolName(one.name))
  const { features, personalCredentials, forCaller, isPlaceholder } = api?.source ?? {}
  if (!api || !features || !personalCredentials?.length || forCaller || isPlaceholder) return undefined
  return {
    name,
    description: '',
    scopes: [],
    isReadOnly: true,
    definition: () => ({ name, inputSchema: { type: 'object' } }),
    prepare: (args) => ({ args, preview: () => undefined, run: async () => connectedResult(api.name) }),
  }
}

/** For a tool that is unknown, perhaps because its source is no longer connected. */
export function connectHint(apis: readonly Api[]): string {
  const waiting = apis.filter(({ source }) => source.isPlaceholder)
  return waiting.map(({ name }) => ` For the tools of ${name}, first call ${connectToolName(name)}.`).join('')
}
