import { remember } from '../base/lazy.ts'
import { plural, printable } from '../base/text.ts'
import type { Config } from '../config/config.ts'
import type { ApiTool } from '../core/source.ts'
import { suggestionsFor } from '../rules/suggestions.ts'

function routeOf({ origin: { route } }: ApiTool): string {
  return `${route?.method} ${route?.path}`
}

/** Lines of YAML for under a server, each part after a comment that says why. `most` bounds the tools of a part. */
export function suggestedLines(tools: Iterable<ApiTool>, most = Infinity): string[] {
  const { reads, actions } = suggestionsFor(tools)
  const listed = (all: ApiTool[], indent: string, toLine: (tool: ApiTool) => string): string[] => [
    ...all.slice(0, most).map((tool) => `${indent}${toLine(tool)} # ${routeOf(tool)}`),
    ...(all.length > most ? [`${indent}# and ${all.length - most} more, which --all lists`] : []),
  ]
  const forReads = [
    `# ${plural(reads.length, 'POST')} may only read. Keep those that change nothing:`,
    'rules:',
    '  - treat_as_read: true',
    '    tools:',
    ...listed(reads, '      ', ({ name }) => `- ${JSON.stringify(name)}`),
  ]
  const forActions = [
    `# ${plural(actions.length, 'GET')} may act, yet read_only and approve_writes let a GET through. Keep those that do:`,
    'tools:',
    ...listed(actions, '  ', ({ naming }) => `${naming.given}: { read_only: false }`),
  ]
  return [...(reads.length > 0 ? forReads : []), ...(actions.length > 0 ? forActions : [])].map(printable)
}

/** A warning for each condition that reads an argument which some of its tools lack. */
export function conditionWarnings(tools: Iterable<ApiTool>): string[] {
  const lacking = new Map<string, string[]>()
  for (const tool of tools) {
    for (const { rule, name } of tool.rules?.missingArguments() ?? []) {
      remember(lacking, `The rule ${rule} reads args.${name} without has(args.${name})`, () => []).push(tool.name)
    }
  }
  return Array.from(lacking, ([cause, names]) =>
    printable(
      `warning: ${cause}, so it may refuse any call of ${plural(names.length, 'tool')} without it, such as ${names[0]}.`,
    ),
  )
}

/** A warning for each rule that holds calls for someone who has nowhere to approve them. */
export function approvalWarnings(server: string, { servers, admin, sign_in }: Config): string[] {
  if (admin?.console) return []
  return (servers[server]?.rules ?? []).flatMap(({ approve, name }, index) => {
    const isForGroups = typeof approve === 'object'
    if (isForGroups ? sign_in : approve !== 'operator') return []
    const remedy = `the console ("admin", or --console)${isForGroups ? ' or "sign_in"' : ''}`
    return printable(`warning: Nobody can approve the calls held by ${name ?? `rules[${index}]`} without ${remedy}.`)
  })
}
