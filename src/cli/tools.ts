import { clip, describeCost, plural, printable } from '../base/text.ts'
import type { Flags } from '../config/flags.ts'
import type { Catalog } from '../core/catalog.ts'
import { firstLine } from '../core/source.ts'
import { wire, wireToBytes } from '../json/wire.ts'
import { OpenApiSource } from '../sources/openapi/source.ts'
import { chooseServer, inspect, OPERATOR } from './inspect.ts'

interface ToolsFlags extends Flags {
  server?: string
  json?: boolean
}

const WIDEST_COLUMN = 48

export async function describeList(catalog: Catalog): Promise<string> {
  const size = describeCost((await catalog.list(OPERATOR)).length)
  if (!catalog.isSearched) return `${plural(catalog.tools.size, 'tool')}; the list is ${size}.`
  return `${plural(catalog.tools.size, 'operation')}, which agents reach through search_tools; the list is ${size}.`
}

function tableOf({ tools }: Catalog): string[] {
  const rows = Array.from(tools.values(), ({ name, origin: { route }, description }) => ({
    name,
    route: route ? printable(`${route.method} ${route.path}`) : '',
    summary: printable(clip(firstLine(description), 70)),
  }))
  const widthOf = (key: 'name' | 'route'): number =>
    Math.min(
      WIDEST_COLUMN,
      rows.reduce((most, row) => Math.max(most, row[key].length), 0),
    )
  const [names, routes] = [widthOf('name'), widthOf('route')]
  return rows.map(({ name, route, summary }) =>
    `${name.padEnd(names)}  ${route.padEnd(routes)}  ${summary === route ? '' : summary}`.trimEnd(),
  )
}

export function tools(document: string | undefined, flags: ToolsFlags): Promise<void> {
  return inspect(document, flags, async ({ servers, apis }) => {
    if (flags.json) {
      process.stdout.write(wireToBytes(wire`{"tools":${await chooseServer(servers, flags.server).list(OPERATOR)}}\n`))
    } else {
      const chosen =
        flags.server === undefined ? servers : new Map([[flags.server, chooseServer(servers, flags.server)]])
      for (const [name, catalog] of chosen) {
        const heading = flags.config ? [`Server ${name}`] : []
        console.log([...heading, ...tableOf(catalog), '', await describeList(catalog)].join('\n'))
      }
    }
    for (const { source, withheld } of apis.values()) {
      if (withheld?.size)
        console.error(`warning: ferrule.lock withholds ${plural(withheld.size, 'tool')}. "ferrule check" says why.`)
      for (const warning of source.warnings()) console.error(`warning: ${printable(warning)}`)
      if (
        source instanceof OpenApiSource &&
        source.description.diagnostics.some(({ severity }) => severity === 'warning')
      ) {
        console.error('warning: The document has flaws that cost no operation. "ferrule check" lists them.')
      }
    }
  })
}
