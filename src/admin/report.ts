import { remember } from '../base/lazy.ts'
import { forEachPaced } from '../base/pace.ts'
import type { Catalog } from '../core/catalog.ts'
import { toWire } from '../json/wire.ts'
import { nameOf } from '../sources/openapi/document/file.ts'
import { flawsOf } from '../sources/openapi/flaws.ts'
import { OpenApiSource } from '../sources/openapi/source.ts'
import { settingWarnings } from '../sources/openapi/warnings.ts'
import type { Endpoint } from '../transport/snapshot.ts'
import type { Finding, Report } from './views.ts'

const LARGEST_SHOWN = 8

const reports = new WeakMap<Catalog, Promise<Report>>()

/** Flaws that differ only in their place are one finding. */
function findingsOn(source: OpenApiSource): Finding[] {
  const findings = new Map<string, Finding>()
  for (const { severity, kind, text, parts } of flawsOf(source.description)) {
    remember(findings, kind, () => ({ severity, occurrences: [] })).occurrences.push(parts ?? { message: text })
  }
  return [
    ...findings.values(),
    ...settingWarnings(source).map((message): Finding => ({ severity: 'warning', occurrences: [{ message }] })),
  ]
}

/** Converts every tool, since sizes and the flaws of schemas show only then. */
export function reportOn({ server: { catalog }, gate }: Endpoint): Promise<Report> {
  return remember(reports, catalog, async () => {
    const sizes: Report['largest'] = []
    await forEachPaced(catalog.tools.values(), (tool) => {
      tool.unlessBroken(() => sizes.push({ name: tool.name, size: toWire(tool.definition()).length }))
    })
    return {
      listSize: (await catalog.list(gate.operator)).length,
      largest: sizes.sort((a, b) => b.size - a.size).slice(0, LARGEST_SHOWN),
      apis: catalog.apis.flatMap(({ name, source }) => {
        if (!(source instanceof OpenApiSource)) return []
        const { url, version } = source.description
        return { name, document: nameOf(url), version, findings: findingsOn(source) }
      }),
    }
  })
}
