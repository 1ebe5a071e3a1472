import { messageOf } from '../base/error.ts'
import { clip, plural, printable } from '../base/text.ts'
import type { Flags } from '../config/flags.ts'
import type { Source } from '../core/source.ts'
import type { SecurityScheme } from '../sources/openapi/document/security.ts'
import { type Flaw, flawsOf, linesOf } from '../sources/openapi/flaws.ts'
import { reportObstacles } from '../sources/openapi/obstacles.ts'
import { OpenApiSource } from '../sources/openapi/source.ts'
import { settingWarnings } from '../sources/openapi/warnings.ts'
import { type Inspection, inspect } from './inspect.ts'
import { differencesFrom } from './lock.ts'
import { approvalWarnings, conditionWarnings, suggestedLines } from './suggestions.ts'
import { describeList } from './tools.ts'

const MOST_SUGGESTED = 20

export function describeScheme(scheme: SecurityScheme): string {
  if (scheme.type === 'apiKey') return `an API key in the ${scheme.in} "${scheme.name}"`
  if (scheme.type === 'http') return `HTTP ${scheme.scheme}`
  return scheme.type === 'oauth2' ? 'OAuth 2' : scheme.declared
}

/** Why `serve` would not start. The document itself may be sound, so this is no error here. */
function sendingWarnings({ backend, description }: OpenApiSource): string[] {
  try {
    backend.assertCanSend(description.operations)
    return []
  } catch (error) {
    return [messageOf(error)]
  }
}

/** Prints what there is to say of one API, and gives its flaws. */
function report(api: OpenApiSource, showsAll: boolean): Flaw[] {
  const { title, version, operations, securitySchemes } = api.description
  const warnings = [...sendingWarnings(api), ...settingWarnings(api)]
  const flaws = [
    ...flawsOf(api.description),
    ...warnings.map((text): Flaw => ({ severity: 'warning', text, kind: text })),
  ]
  const schemes = Array.from(securitySchemes, ([name, scheme]) => {
    const about = clip(scheme.description.replace(/\s+/g, ' ').trim(), 400)
    return `Security scheme "${name}": ${describeScheme(scheme)}.${about && ` ${about}`}`
  })
  const heading = `${title} (OpenAPI ${version}): ${plural(operations.length, 'operation')}`
  const lines = linesOf(flaws, showsAll)
  console.log([heading, ...schemes, '', ...lines, ...(lines.length > 0 ? [''] : [])].map(printable).join('\n'))
  return flaws
}

/** The same for an MCP server, whose flaws are the lists that could not be read. */
function reportServer(source: Source): Flaw[] {
  const { title, tools, features } = source
  const { resources = [], resourceTemplates = [], prompts = [] } = features?.lists ?? {}
  const counts = { tool: tools, resource: resources, 'resource template': resourceTemplates, prompt: prompts }
  const has = Object.entries(counts).map(([noun, { length }]) => plural(length, noun))
  const flaws = source.warnings().map((text): Flaw => ({ severity: 'warning', text, kind: text }))
  console.log(
    [`${title} (MCP: ${features?.protocol}): ${has.join(', ')}`, ...linesOf(flaws, true), ''].map(printable).join('\n'),
  )
  return flaws
}

export function check(document: string | undefined, flags: Flags & { all?: boolean }): Promise<void> {
  const run = async ({ apis, servers, lock, config }: Inspection): Promise<void> => {
    // Schemas are converted at a tool's first use, and their flaws show only then.
    for (const { tools } of servers.values()) {
      for (const tool of tools.values()) tool.unlessBroken(() => tool.definition())
    }
    const served = [...servers.values()].flatMap(({ tools }) => [...tools.values()])
    reportObstacles(served)
    const flaws = [...apis.values()].flatMap(({ source }) =>
      source instanceof OpenApiSource ? report(source, flags.all ?? false) : reportServer(source),
    )
    const withheld = [...apis.values()].reduce((sum, api) => sum + (api.withheld?.size ?? 0), 0)
    const differences = lock ? differencesFrom(lock, apis) : []
    for (const line of differences) console.log(line)
    if (withheld > 0)
      console.log(`ferrule.lock withholds ${plural(withheld, 'tool')}. Review them, then run "ferrule lock".\n`)
    let ruleWarnings = 0
    for (const [name, catalog] of servers) {
      console.log(`${flags.config ? `Server ${name}: ` : ''}${await describeList(catalog)}`)
      const warnings = [...conditionWarnings(catalog.tools.values()), ...approvalWarnings(name, config)]
      for (const warning of warnings) console.log(warning)
      ruleWarnings += warnings.length
      const suggested = suggestedLines(catalog.tools.values(), flags.all ? Infinity : MOST_SUGGESTED)
      if (suggested.length > 0)
        console.log(
          ['', 'To consider for this server, in a config file:', ...suggested.map((line) => `    ${line}`), ''].join(
            '\n',
          ),
        )
    }
    const errors = flaws.filter(({ severity }) => severity === 'error').length
    console.log(`${plural(errors, 'error')}, ${plural(flaws.length - errors + ruleWarnings, 'warning')}.`)
    if (errors > 0 || withheld > 0) process.exitCode = 1
  }
  return inspect(document, flags, run, { needsAll: true })
}
