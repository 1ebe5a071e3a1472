import type { Dispatcher } from 'undici'
import type { ErrorAt } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import type { Tls } from '../http-client/dispatcher.ts'
import type { Source } from './source.ts'

/** Makes the sources of one API. An edit of the API's settings makes another loader. */
export interface Loader {
  /** Whether loading waits for another host or process. The start waits only briefly for such an API. */
  readonly isRemote: boolean
  /** Runs one at a time. With `rereads`, it reads everything again, whether or not it seems to have changed. */
  load(rereads: boolean): Promise<LoadResult>
  /** A source of an earlier loader with this loader's settings, if that takes no loading. */
  reuse?(source: Source): Source | undefined
  /** Called once it is replaced and all its sources are closed. A `load` may still be in progress. */
  close(): Promise<void>
}

export interface LoadResult {
  /** The same object for as long as nothing has changed. Without one, the API is served as it was. */
  source?: Source
  failure?: unknown
  /** Whether the failure lies with another host or process, so that it is tried again and does not stop the start. */
  shouldRetry?: boolean
}

/** What every loader is given beside its API's settings. */
export interface LoaderContext {
  name: string
  limits: { max_json_depth: number; max_document_size: number }
  tls: Tls | undefined
  /** The API's connections. */
  dispatcher(): Dispatcher
  log: Log
  /** Takes the keys below the API's own. */
  errorAt: ErrorAt
  /** Asks for `load` to be called again. Absent for a command that runs once, where nothing is watched. */
  onChange?(): void
}
