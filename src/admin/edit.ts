// What became of the last edit of the config.
import { isDeepStrictEqual } from 'node:util'
import { remember } from '../base/lazy.ts'
import type { Config } from '../config/config.ts'
import { compareConfigs } from '../config/openings.ts'
import { Refusal } from '../core/refusal.ts'
import type { Reloader } from '../runtime/reloader.ts'
import type { Status } from '../runtime/status.ts'
import type { EditView } from './views.ts'

const MOST_LISTED = 50
/** What follows the key in an opening. */
const CHANGE = / (gains|loses|becomes|is) .*/s

const views = new WeakMap<Status, Promise<EditView>>()

/** The keys that `newest` restricts, which are those that going back to `earlier` would open, and what it opens itself. */
async function partsOf(earlier: Config, newest: Config): Promise<{ restricted: string[]; openings: string[] }> {
  const { openings, narrowed } = await compareConfigs(earlier, newest)
  const undone = await compareConfigs(narrowed, earlier)
  return { restricted: undone.openings.map((opening) => opening.replace(CHANGE, '')), openings }
}

export function editView({ status, snapshot, newestConfig }: Reloader): Promise<EditView> {
  return remember(views, status, async () => {
    const { apis, problems, opened, held, waiting, needsRestart } = status
    const ofApis = new Set(apis.flatMap((api) => api.problems))
    const earlier = new Set(waiting.flatMap((name) => snapshot.servers.get(name)?.applied.config ?? []))
    const parts = await Promise.all(Array.from(earlier, (config) => partsOf(config, newestConfig)))
    const all = (key: 'restricted' | 'openings'): string[] =>
      [...new Set(parts.flatMap((part) => part[key]))].slice(0, MOST_LISTED)
    const partial =
      waiting.length > 0 ? { servers: waiting, restricted: all('restricted'), openings: all('openings') } : undefined
    return { problems: problems.filter((problem) => !ofApis.has(problem)), opened, held, partial, needsRestart }
  })
}

/** Applies a held edit, if it is still the one that the page showed. */
export async function releaseEdit(reloader: Reloader, shown: unknown): Promise<EditView> {
  if (!isDeepStrictEqual(shown, reloader.status.held)) {
    throw new Refusal('invalid_request', 'The config has changed again, so nothing was applied. Look at it once more.')
  }
  await reloader.reload()
  return editView(reloader)
}
