import { writeFile } from 'node:fs/promises'
import { isAbsolute, relative } from 'node:path'
import { causeCodeOf, FerruleError } from '../base/error.ts'
import { packagePath } from '../base/package.ts'
import { clip, plural, printable } from '../base/text.ts'
import { isObject, type JsonObject } from '../json/value.ts'
import type { Description } from '../sources/openapi/document/description.ts'
import type { OpenApiSource } from '../sources/openapi/source.ts'
import { describeScheme } from './check.ts'
import { type ImportedServers, importServers } from './client-config.ts'
import { inspect } from './inspect.ts'
import { suggestedLines } from './suggestions.ts'

const FILE = 'ferrule.yaml'

/** JSON's strings are YAML's too. */
function quoted(text: string): string {
  return /^(?!(true|false|null)$)[A-Za-z./][\w./-]*$/i.test(text) ? text : JSON.stringify(text)
}

/** The JSON Schema that this installation ships, by a path that the YAML language server understands. */
function schemaPath(): string {
  const path = packagePath('config.schema.json')
  const nearby = relative('.', path)
  return nearby.startsWith('..') || isAbsolute(nearby) ? path : `./${nearby}`
}

function credentialLines(name: string, { securitySchemes }: Description): string[] {
  const lines = [...securitySchemes].flatMap(([key, scheme]) => {
    if (scheme.type === 'other') return []
    const variable = `${name}_${key}`.replace(/\W+/g, '_').toUpperCase()
    const about = printable(clip(`${describeScheme(scheme)}. ${scheme.description}`.replace(/\s+/g, ' ').trim(), 160))
    return [`    #   # ${about}`, `    #   ${printable(quoted(key))}: \${env.${variable}}`]
  })
  return lines.length > 0 ? ['    # credentials:', ...lines] : []
}

function configFor(document: string, description: Description, suggested: string[]): string {
  const words = description.title.toLowerCase().match(/[a-z][a-z\d]*/g) ?? []
  const name =
    words
      .filter((word) => !/^(api|rest|v\d+|the|swagger|openapi)$/.test(word))
      .slice(0, 2)
      .join('-') || 'api'
  const serverUrl = description.operations[0]?.serverUrl
  return [
    `# yaml-language-server: $schema=${schemaPath()}`,
    '# Start with: ferrule serve --config ferrule.yaml',
    '# Changes to this file and to the document apply while it runs.',
    'listen: { host: 127.0.0.1, port: 8080 }',
    '',
    'apis:',
    `  ${name}:`,
    `    openapi: ${quoted(document)}`,
    serverUrl
      ? `    # base_url: ${quoted(serverUrl)} # overrides the document's servers`
      : '    # base_url: https://api.example.com # needed, since the document names no server',
    ...credentialLines(name, description),
    '',
    'servers:',
    `  ${name}: # at /${name}/mcp`,
    '    apis:',
    `      ${name}:`,
    '        read_only: false # true leaves out every tool that may change data',
    '        # exclude: ["DELETE /**"] # patterns: a tool name, tag:NAME or METHOD /path',
    ...suggested.map((line) => `    # ${line}`),
    '',
    '# With consumers, callers need a key. "ferrule key <consumer>" makes one.',
    '# consumers:',
    '#   my-agent:',
    '#     keys: ["sha256:..."]',
    `#     subscriptions: { ${name}: { rate_limit: 600/minute } }`,
    '',
  ].join('\n')
}

/** JSON is YAML too, so each setting takes one line. */
function configFrom({ apis, selections }: ImportedServers): string {
  const linesOf = (settings: JsonObject, indent: string): string[] =>
    Object.entries(settings).flatMap(([key, value]) => {
      if (value === undefined) return []
      const lines = isObject(value) ? linesOf(value, `${indent}  `) : []
      const written =
        typeof value === 'string'
          ? JSON.stringify(value)
          : Array.isArray(value)
            ? `[${value.map((item) => JSON.stringify(item)).join(', ')}]`
            : '{}'
      return lines.length > 0 ? [`${indent}${quoted(key)}:`, ...lines] : `${indent}${quoted(key)}: ${written}`
    })
  return [
    `# yaml-language-server: $schema=${schemaPath()}`,
    '# Start with: ferrule serve --config ferrule.yaml (add --stdio where a client starts it)',
    '',
    ...linesOf({ apis }, ''),
    '',
    'servers:',
    '  all: # at /all/mcp',
    '    apis: # each may have prefix, read_only, include and exclude',
    ...linesOf(selections, '      '),
    '',
  ].join('\n')
}

async function write(text: string, mode?: number): Promise<void> {
  await writeFile(FILE, text, { flag: 'wx', mode }).catch((cause) => {
    const reason =
      causeCodeOf(cause) === 'EEXIST'
        ? 'It exists already, and is left as it is.'
        : `It cannot be written (${causeCodeOf(cause)}).`
    throw new FerruleError('invalid_usage', reason, { at: FILE, cause })
  })
}

/** No server is started. The file may hold the client's secrets, so only its owner may read it. */
async function initFrom(path: string): Promise<void> {
  const imported = await importServers(path)
  await write(configFrom(imported), 0o600)
  for (const note of imported.notes) console.error(`warning: ${printable(note)}`)
  console.log(
    `Wrote ${FILE}, with ${plural(Object.keys(imported.apis).length, 'MCP server')}. Start with: ferrule serve --config ${FILE}`,
  )
}

export async function init(document: string | undefined, { from }: { from?: string }): Promise<void> {
  if ((document === undefined) === (from === undefined)) {
    throw new FerruleError('invalid_usage', "Give an OpenAPI document, or a client's config with --from.")
  }
  if (document === undefined) return initFrom(from as string)
  await inspect(document, {}, async ({ apis, servers }) => {
    const suggested = [...servers.values()].flatMap(({ tools }) => suggestedLines(tools.values()))
    const [{ description }] = Array.from(apis.values(), ({ source }) => source) as [OpenApiSource]
    await write(configFor(document, description, suggested))
    const first = description.operations[0]?.serverUrl ? 'Start' : 'Set base_url in it, then start'
    console.log(`Wrote ${FILE}. ${first} with: ferrule serve --config ${FILE}`)
  })
}
