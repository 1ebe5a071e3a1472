// Drives Gemini CLI's own MCP client with no model. It prints the tools' names whenever it has listed them, and calls
// each tool that is named on stdin, printing what the model would be given.
// Usage: gemini-client.js URL
import { readdirSync } from 'node:fs'
import { createInterface } from 'node:readline'

// The command's core library is one chunk of its bundle, with a hash in its name.
const bundle = new URL('node_modules/@google/gemini-cli/bundle/', import.meta.url)
const core = readdirSync(bundle).find((name) => name.startsWith('dist-'))
const { Config, McpClient, ToolRegistry } = await import(new URL(core, bundle))

const cwd = process.cwd()
const config = new Config({ sessionId: 'test', model: 'none', cwd, targetDir: cwd, usageStatisticsEnabled: false })
const toolRegistry = new ToolRegistry(config, config.getMessageBus())
const resourceRegistry = { setResourcesForServer() {} }
const tools = () => toolRegistry.getToolsByServer('zoo')
const print = (label, value) => process.stdout.write(`${label} ${JSON.stringify(value)}\n`)
const printTools = () =>
  print(
    'tools',
    tools().map((tool) => tool.serverToolName),
  )

const server = { httpUrl: process.argv[2] }
const client = new McpClient('zoo', server, config.getWorkspaceContext(), config, false, '0', printTools)
await client.connect()
await client.discoverInto(config, { toolRegistry, resourceRegistry })
printTools()

for await (const name of createInterface({ input: process.stdin })) {
  const tool = tools().find(({ serverToolName }) => serverToolName === name)
  const { llmContent } = await tool.build({}).execute({ abortSignal: new AbortController().signal })
  print('result', llmContent)
}
