import { rename, writeFile } from 'node:fs/promises'
import { causeCodeOf, FerruleError } from '../base/error.ts'
import { plural, printable } from '../base/text.ts'
import type { Api } from '../core/source.ts'
import { routeOf } from '../core/tool-names.ts'
import { goneFrom, type Lock, lockPathOf, printLock, readLock, withheldBy } from '../runtime/lock.ts'
import { type Inspection, inspect } from './inspect.ts'

/** A line for each tool that is new, changed or gone. */
export function differencesFrom(lock: Lock, apis: ReadonlyMap<string, Api>): string[] {
  const lines = [...apis.values()].flatMap(({ name: api, source, withheld = [] }) => [
    ...Array.from(withheld, ([tool, difference]) => {
      return `${api}: ${tool.name}${tool.route ? ` (${routeOf(tool)})` : ''} ${difference}.`
    }),
    ...goneFrom(lock, api, source).map((name) => `${api}: ${name} is gone.`),
  ])
  return lines.map(printable)
}

/** By way of another file, so that a gateway which watches it never reads half of it. */
async function replaceFile(path: string, text: string): Promise<void> {
  const next = `${path}.${process.pid}`
  try {
    await writeFile(next, text)
    await rename(next, path)
  } catch (cause) {
    throw new FerruleError('invalid_usage', `It cannot be written (${causeCodeOf(cause)}).`, { at: path, cause })
  }
}

export function lock({ config }: { config: string }): Promise<void> {
  const path = lockPathOf(config)
  const run = async ({ apis }: Inspection): Promise<void> => {
    // A lock file that cannot be read is simply replaced.
    const earlier = await readLock(path).catch(() => undefined)
    await replaceFile(path, printLock(apis.values()))
    if (earlier) {
      const compared = new Map<string, Api>()
      for (const [name, api] of apis)
        compared.set(name, { ...api, withheld: await withheldBy(earlier, name, api.source) })
      for (const line of differencesFrom(earlier, compared)) console.log(line)
    }
    const count = [...apis.values()].reduce((sum, { source }) => sum + source.tools.length, 0)
    console.log(`Wrote ${path}, with ${plural(count, 'tool')}.`)
  }
  return inspect(undefined, { config }, run, { needsAll: true, ignoresLock: true })
}
