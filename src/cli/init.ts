import { writeFile } from 'node:fs/promises'
import { isAbsolute, relative } from 'node:path'
import { causeCodeOf, FerruleError } from '../base/error.ts'
import { packagePath } from '../base/package.ts'
import { clip, printable } from '../base/text.ts'
import type { Description } from '../sources/openapi/document/description.ts'
import type { OpenApiSource } from '../sources/openapi/source.ts'
import { describeScheme } from './check.ts'
import { inspect } from './inspect.ts'
import { suggestedLines } from './suggestions.ts'

const FILE = 'ferrule.yaml'

/** JSON's strings are YAML's too. */
function quoted(text: string): string {
  return /^[A-Za-z./][\w./-]*$/.test(text) ? text : JSON.stringify(text)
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

export function init(document: string): Promise<void> {
  return inspect(document, {}, async ({ apis, servers }) => {
    const suggested = [...servers.values()].flatMap(({ tools }) => suggestedLines(tools.values()))
    const [{ description }] = Array.from(apis.values(), ({ source }) => source) as [OpenApiSource]
    await writeFile(FILE, configFor(document, description, suggested), { flag: 'wx' }).catch((cause) => {
      const reason =
        causeCodeOf(cause) === 'EEXIST'
          ? 'It exists already, and is left as it is.'
          : `It cannot be written (${causeCodeOf(cause)}).`
      throw new FerruleError('invalid_usage', reason, { at: FILE, cause })
    })
    const first = description.operations[0]?.serverUrl ? 'Start' : 'Set base_url in it, then start'
    console.log(`Wrote ${FILE}. ${first} with: ferrule serve --config ${FILE}`)
  })
}
