import { readFileSync } from 'node:fs'
import { remember } from '../../base/lazy.ts'
import { decodeFile, plural } from '../../base/text.ts'
import { lineFinder } from '../../base/yaml.ts'
import type { Description } from './document/description.ts'
import { type LocatedDiagnostic, locate } from './document/diagnostics.ts'
import { nameOf } from './document/file.ts'
import { toPointer } from './document/pointer.ts'

const MOST_ALIKE = 3

export interface Flaw {
  severity: 'error' | 'warning'
  text: string
  /** The two parts of the text, for a flaw of the document itself. */
  parts?: { place: string; message: string }
  /** Flaws that differ only in their place share this. */
  kind: string
}

/** Lines are looked up in the file as it is now. Where that cannot be done, the pointer alone gives the place. */
function lineFinderOf(url: string): ReturnType<typeof lineFinder> | null {
  try {
    return url.startsWith('file:') ? lineFinder(decodeFile(readFileSync(new URL(url)), url)) : null
  } catch {
    return null
  }
}

/** A document's flaws with their places, errors first. */
export function flawsOf({ diagnostics, references }: Description): Flaw[] {
  const finders = new Map<string, ReturnType<typeof lineFinderOf>>()
  function placeOf({ url, path }: LocatedDiagnostic): string {
    const findLine = remember(finders, url, () => lineFinderOf(url))
    return `${nameOf(url)}${findLine ? `:${findLine(path)} ` : ''}${toPointer(path)}`
  }
  const flaws = new Map<string, Flaw>()
  for (const diagnostic of locate(diagnostics, references.files)) {
    const { severity, message, kind = message } = diagnostic
    const place = placeOf(diagnostic)
    const text = `${place}: ${message}`
    flaws.set(text, { severity, text, kind, parts: { place, message } })
  }
  return [...flaws.values()].sort((a, b) => a.severity.localeCompare(b.severity))
}

/** Every error has its line. A warning that repeats is shown a few times and then counted, unless `showsAll`. */
export function linesOf(flaws: Flaw[], showsAll: boolean): string[] {
  const groups = new Map<unknown, Flaw[]>()
  for (const flaw of flaws) remember(groups, flaw.severity === 'error' ? flaw : flaw.kind, () => []).push(flaw)
  return [...groups.values()].flatMap((alike) => {
    const shown = showsAll ? alike : alike.slice(0, MOST_ALIKE)
    const lines = shown.map(({ severity, text }) => `${severity}: ${text}`)
    const rest = alike.length - shown.length
    return rest > 0 ? [...lines, `  The same in ${plural(rest, 'more place')}; --all lists them.`] : lines
  })
}
