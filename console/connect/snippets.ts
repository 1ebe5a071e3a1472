import { shellWord } from '../../src/base/shell.ts'
import type { ServerView } from '../api.ts'

interface Snippet {
  client: string
  where: string
  text: string
}

const AUTHORIZATION = 'Bearer YOUR_KEY'

/** A server that flags describe has no name of its own, so it takes the first word of its API's title. */
function nameFor({ name, path, title }: ServerView): string {
  return (path === '/mcp' && /[a-z\d]+/.exec(title.toLowerCase())?.[0]) || name
}

export function snippetsFor(server: ServerView, url: string): Snippet[] {
  const name = nameFor(server)
  const pairs = server.callerHeaders.map((header) => [header, 'VALUE'])
  if (server.access === 'key') pairs.unshift(['Authorization', AUTHORIZATION])
  const headers = pairs.length > 0 ? Object.fromEntries(pairs) : undefined
  const lines = pairs.map((pair) => pair.join(': '))
  const flags = (flag: string): string => lines.map((line) => ` \\\n  ${flag} ${shellWord(line)}`).join('')
  const file = (key: string, entry: object): string => JSON.stringify({ [key]: { [name]: entry } }, undefined, 2)
  const table = pairs.map((pair) => pair.map((text) => JSON.stringify(text)).join(' = ')).join(', ')
  const list = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })
  return [
    {
      client: 'Claude Code',
      where: 'In a terminal',
      text: `claude mcp add --transport http ${shellWord(name)} ${shellWord(url)}${flags('--header')}`,
    },
    {
      client: 'Codex',
      where: '~/.codex/config.toml',
      text: `[mcp_servers.${name}]\nurl = ${JSON.stringify(url)}${table && `\nhttp_headers = { ${table} }`}`,
    },
    { client: 'Cursor', where: '.cursor/mcp.json', text: file('mcpServers', { url, headers }) },
    { client: 'VS Code', where: '.vscode/mcp.json', text: file('servers', { type: 'http', url, headers }) },
    { client: 'Gemini CLI', where: '~/.gemini/settings.json', text: file('mcpServers', { httpUrl: url, headers }) },
    {
      client: 'Claude Desktop',
      where: 'claude_desktop_config.json',
      text: file('mcpServers', {
        command: 'npx',
        args: ['-y', 'mcp-remote', url, ...lines.flatMap((line) => ['--header', line])],
      }),
    },
    {
      client: 'curl',
      where: 'Lists the tools',
      text: `curl ${shellWord(url)}${flags('-H')} \\\n  --json ${shellWord(list)}`,
    },
  ]
}
