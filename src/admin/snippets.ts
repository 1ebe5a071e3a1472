// Each client's settings for a server, as the console and the demo show them.
import { shellWord } from '../base/shell.ts'
import type { AccessMethod } from './views.ts'

export interface Target {
  name: string
  url: string
  way: AccessMethod
  /** The caller's headers that the config reads. */
  callerHeaders: readonly string[]
}

export interface Snippet {
  client: string
  where: string
  text: string
  /** What is left to do once it is in place. */
  next?: string
}

type Header = [name: string, value: string]

const LIST_TOOLS = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })

function headerFlags(flag: string, headers: Header[]): string {
  return headers.map((header) => ` \\\n  ${flag} ${shellWord(header.join(': '))}`).join('')
}

function codexTable(name: string, url: string, headers: Header[]): string {
  const pairs = headers.map((header) => header.map((text) => JSON.stringify(text)).join(' = ')).join(', ')
  return `[mcp_servers.${name}]\nurl = ${JSON.stringify(url)}${pairs && `\nhttp_headers = { ${pairs} }`}`
}

/** Claude Desktop on Windows splits `args` at spaces, so each header's value goes through `env`. */
function mcpRemote(url: string, headers: Header[]): object {
  const { protocol, hostname } = new URL(url)
  const allowance = protocol === 'http:' && !['localhost', '127.0.0.1'].includes(hostname) ? ['--allow-http'] : []
  const variableFor = (name: string): string => `HEADER_${name.toUpperCase().replace(/\W/g, '_')}`
  const flags = headers.flatMap(([name]) => ['--header', `${name}:\${${variableFor(name)}}`])
  const env = Object.fromEntries(headers.map(([name, value]) => [variableFor(name), value]))
  return {
    command: 'npx',
    args: ['-y', 'mcp-remote', url, ...allowance, ...flags],
    env: flags.length > 0 ? env : undefined,
  }
}

export function snippetsFor({ name, url, way, callerHeaders }: Target): Snippet[] {
  const own = callerHeaders.map((header): Header => [header, 'VALUE'])
  const bearing = (secret: string): Header[] => [['Authorization', `Bearer ${secret}`], ...own]
  const pairs = way === 'key' ? bearing('YOUR_KEY') : own
  const headers = pairs.length > 0 ? Object.fromEntries(pairs) : undefined
  const signsIn = way === 'oauth' || way === 'sign_in'
  const toSignIn = (step: string): string | undefined => (signsIn ? `To sign in, ${step}.` : undefined)
  const file = (key: string, entry: object): string => JSON.stringify({ [key]: { [name]: entry } }, undefined, 2)
  return [
    {
      client: 'Claude Code',
      where: 'in a terminal',
      text: `claude mcp add --transport http ${shellWord(name)} ${shellWord(url)}${headerFlags('--header', pairs)}`,
      next: toSignIn('type /mcp'),
    },
    {
      client: 'Codex',
      where: '~/.codex/config.toml',
      text: codexTable(name, url, pairs),
      next: toSignIn(`run: codex mcp login ${name}`),
    },
    { client: 'Cursor', where: '.cursor/mcp.json', text: file('mcpServers', { url, headers }) },
    { client: 'VS Code', where: '.vscode/mcp.json', text: file('servers', { type: 'http', url, headers }) },
    {
      client: 'Gemini CLI',
      where: '~/.gemini/settings.json',
      text: file('mcpServers', { httpUrl: url, headers }),
      next: toSignIn(`type /mcp auth ${name}`),
    },
    { client: 'Claude Desktop', where: 'claude_desktop_config.json', text: file('mcpServers', mcpRemote(url, pairs)) },
    {
      client: 'curl',
      where: 'lists the tools',
      text: `curl ${shellWord(url)}${headerFlags('-H', signsIn ? bearing('YOUR_TOKEN') : pairs)} \\\n  --json ${shellWord(LIST_TOOLS)}`,
    },
  ]
}
