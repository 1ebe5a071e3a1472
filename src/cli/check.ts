import { readFileSync } from 'node:fs'
import { lazy, remember } from '../base/lazy.ts'
import { clip, decodeFile, plural, printable } from '../base/text.ts'
import { lineFinder } from '../base/yaml.ts'
import type { Flags } from '../config/flags.ts'
import { settingWarnings } from '../gateway/warnings.ts'
import { type LocatedDiagnostic, locate } from '../openapi/diagnostics.ts'
import { nameOf } from '../openapi/file.ts'
import { toPointer } from '../openapi/pointer.ts'
import type { SecurityScheme } from '../openapi/security.ts'
import type { Api } from '../tools/api.ts'
import { unlessBroken } from '../tools/catalog.ts'
import { inspect } from './inspect.ts'
import { describeList } from './tools.ts'

const lineFinders = lazy(() => new Map<string, ReturnType<typeof lineFinder>>())

function placeOf({ url, path }: LocatedDiagnostic): string {
  if (!url.startsWith('file:')) return `${nameOf(url)}${toPointer(path)}`
  const findLine = remember(lineFinders(), url, () => lineFinder(decodeFile(readFileSync(new URL(url)), url)))
  return `${nameOf(url)}:${findLine(path)} ${toPointer(path)}`
}

export function describeScheme(scheme: SecurityScheme): string {
  if (scheme.type === 'apiKey') return `an API key in the ${scheme.in} "${scheme.name}"`
  if (scheme.type === 'http') return `HTTP ${scheme.scheme}`
  return scheme.type === 'oauth2' ? 'OAuth 2' : scheme.declared
}

/** Prints what there is to say of one API, and gives the severity of each flaw. */
function report(api: Api): string[] {
  const { title, version, operations, securitySchemes, diagnostics, references } = api.description
  const flaws = [
    ...locate(diagnostics, references.files).map((one) => ({ ...one, message: `${placeOf(one)}: ${one.message}` })),
    ...settingWarnings(api).map((message) => ({ severity: 'warning', message })),
  ]
  const schemes = Array.from(securitySchemes, ([name, scheme]) => {
    const about = clip(scheme.description.replace(/\s+/g, ' ').trim(), 400)
    return `Security scheme "${name}": ${describeScheme(scheme)}.${about && ` ${about}`}`
  })
  const heading = `${title} (OpenAPI ${version}): ${plural(operations.length, 'operation')}`
  const lines = new Set(flaws.map(({ severity, message }) => `${severity}: ${message}`))
  console.log([heading, ...schemes, '', ...lines, ...(lines.size > 0 ? [''] : [])].map(printable).join('\n'))
  return Array.from(lines, (line) => line.slice(0, line.indexOf(':')))
}

export function check(document: string | undefined, flags: Flags): Promise<void> {
  return inspect(document, flags, async ({ apis, servers }) => {
    // Schemas are converted at a tool's first use, and their flaws show only then.
    for (const { tools } of servers.values())
      for (const tool of tools.values()) unlessBroken(tool, () => tool.definition)
    const severities = [...apis.values()].flatMap(({ api }) => report(api))
    for (const [name, catalog] of servers)
      console.log(`${flags.config ? `Server ${name}: ` : ''}${await describeList(catalog)}`)
    const errors = severities.filter((severity) => severity === 'error').length
    console.log(`${plural(errors, 'error')}, ${plural(severities.length - errors, 'warning')}.`)
    if (errors > 0) process.exitCode = 1
  })
}
