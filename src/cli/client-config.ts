// Reads the MCP servers in a client's config: Claude's, Cursor's, VS Code's, Gemini's, Windsurf's or Zed's.
import { homedir } from 'node:os'
import stripJsonComments from 'strip-json-comments'
import { FerruleError, messageOf } from '../base/error.ts'
import { readNamedFile } from '../base/file.ts'
import { uniqueName } from '../base/names.ts'
import { isSecret } from '../base/secret.ts'
import { decodeFile } from '../base/text.ts'
import { arrayOf, isObject, type JsonObject, mapValues, objectOf, stringOf } from '../json/value.ts'

export interface ImportedServers {
  apis: Record<string, JsonObject>
  /** The tools that the client was told to leave out, by API. */
  selections: Record<string, JsonObject>
  /** What its reader should know or do. */
  notes: string[]
}

const VARIABLE = /\$\{([^}]*)\}|^\$([A-Z_][A-Z\d_]*)$|(?<=^\w+ )\$([A-Z_][A-Z\d_]*)$|\$\{/g

/** Clients write a variable as `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${input:name}` or `$NAME`. */
function translate(value: unknown): string {
  return String(value).replace(VARIABLE, (written, braced?: string, ...bare: unknown[]) => {
    const inner = braced ?? stringOf(bare[0]) ?? stringOf(bare[1]) ?? ''
    if (inner === 'workspaceFolder') return process.cwd()
    if (inner === 'userHome') return homedir()
    if (inner.startsWith('input:')) return `\${env.${inner.slice('input:'.length).replace(/\W/g, '_').toUpperCase()}}`
    const [, name, fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/.exec(inner) ?? []
    if (name === undefined) return `$${written}`
    return fallback === undefined || name in process.env ? `\${env.${name}}` : fallback
  })
}

function nonEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined
}

function apiOf(entry: JsonObject): JsonObject | undefined {
  const url = entry.httpUrl ?? entry.url ?? entry.serverUrl
  if (typeof url === 'string')
    return { mcp: translate(url), headers: nonEmpty(mapValues(objectOf(entry.headers), translate)) }
  // Zed's earlier form nests the command.
  const { command, args, env, cwd } = isObject(entry.command)
    ? ({ ...entry.command, command: entry.command.path } as JsonObject)
    : entry
  if (typeof command !== 'string') return undefined
  const variables = nonEmpty(mapValues(objectOf(env), translate))
  return {
    mcp: {
      command: translate(command),
      args: nonEmpty(arrayOf(args).map(translate)),
      env: variables,
      cwd: cwd ? translate(cwd) : undefined,
    },
  }
}

function secretsIn({ mcp, headers }: JsonObject): string[] {
  const given = Object.entries({ ...objectOf(headers), ...objectOf(objectOf(mcp).env) }) as [string, string][]
  return given.filter(([name, value]) => !value.includes('${env.') && isSecret(name, value)).map(([name]) => name)
}

async function readEntries(path: string): Promise<JsonObject> {
  const text = decodeFile(await readNamedFile(path, path), path)
  let root: JsonObject
  try {
    root = objectOf(JSON.parse(stripJsonComments(text, { trailingCommas: true })))
  } catch (cause) {
    throw new FerruleError('invalid_usage', `This is not JSON: ${messageOf(cause)}`, { at: path, cause })
  }
  // Claude Code keeps a project's own servers under the project's folder.
  const project = objectOf(objectOf(root.projects)[process.cwd()])
  return Object.assign(
    {},
    ...[root.mcpServers, project.mcpServers, root.servers, objectOf(root.mcp).servers, root.context_servers].map(
      objectOf,
    ),
  )
}

export async function importServers(path: string): Promise<ImportedServers> {
  const imported: ImportedServers = { apis: {}, selections: {}, notes: [] }
  const taken = new Set<string>()
  for (const [key, value] of Object.entries(await readEntries(path))) {
    const entry = objectOf(value)
    const isOff = entry.disabled === true || entry.enabled === false
    const api = isOff ? undefined : apiOf(entry)
    if (!api) {
      imported.notes.push(`"${key}" is left out: it ${isOff ? 'is disabled' : 'has neither a command nor a URL'}.`)
      continue
    }
    const name = uniqueName(key.replace(/[^\w-]+/g, '-').replace(/^[_-]+|-+$/g, '') || 'server', taken)
    const exclude = [...arrayOf(entry.excludeTools), ...arrayOf(entry.disabledTools)]
    imported.apis[name] = api
    imported.selections[name] = { include: nonEmpty(arrayOf(entry.includeTools)), exclude: nonEmpty(exclude) }
    const secrets = secretsIn(api)
    if (secrets.length > 0)
      imported.notes.push(
        `"${name}" has secrets in the file (${secrets.join(', ')}). Put \${env.NAME} in their place before you share it.`,
      )
    const unread = ['envFile', 'oauth', 'headersHelper'].filter((setting) => setting in entry)
    if (unread.length > 0) imported.notes.push(`"${name}" has ${unread.join(' and ')}, which is not carried over.`)
  }
  if (taken.size > 0) return imported
  throw new FerruleError(
    'invalid_usage',
    ['It names no MCP server under "mcpServers" or "servers".', ...imported.notes].join(' '),
    { at: path },
  )
}
