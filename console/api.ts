import { useEffect, useState } from 'preact/hooks'
import { currentToken } from './token.ts'

export type * from '../src/admin/views.ts'

/** A request that failed. It has a status if the gateway answered. */
export class ApiError extends Error {
  readonly status: number | 'unreachable' | 'timeout'

  constructor(status: ApiError['status'], message: string) {
    super(message)
    this.status = status
  }
}

export interface Loaded<T> {
  /** The last good answer, which stays while later ones fail. */
  data?: T
  error?: ApiError
}

interface LoadOptions {
  /** It is loaded again when this changes. */
  revision?: number
  everyMs?: number
  timeoutMs?: number
  /** Stops the repeats. A new path is still loaded. */
  isPaused?: boolean
  /** Whether the last answer stays until that of a new path has come. */
  keepsLast?: boolean
}

export function withQuery(path: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]))
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path
}

/** Rejects with an `ApiError`. */
export async function ask<T>(path: string, body?: object, timeoutMs?: number): Promise<T> {
  const signal = timeoutMs ? AbortSignal.timeout(timeoutMs) : undefined
  try {
    const response = await fetch(`/api/${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${currentToken()}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      signal,
    })
    const answer = await response.json()
    if (response.ok) return answer
    throw new ApiError(response.status, answer.error)
  } catch (error) {
    if (error instanceof ApiError) throw error
    throw new ApiError(signal?.aborted ? 'timeout' : 'unreachable', 'The gateway does not answer.')
  }
}

const RETRY_MS = 2000

/** Loads a path, if there is one, and tries again while the gateway does not answer. */
export function useApi<T>(path: string | undefined, options: LoadOptions): Loaded<T> {
  const { revision, everyMs, timeoutMs, isPaused, keepsLast } = options
  const [loaded, setLoaded] = useState<Loaded<T> & { path?: string }>({})
  useEffect(() => {
    if (!path || (isPaused && loaded.path === path)) return
    let isWanted = true
    let timer: number | undefined
    const load = async (): Promise<void> => {
      const next: Loaded<T> = await ask<T>(path, undefined, timeoutMs).then(
        (data) => ({ data }),
        (error) => ({ error }),
      )
      if (!isWanted) return
      setLoaded((last) => ({ path, data: last.path === path ? last.data : undefined, ...next }))
      const delay = everyMs ?? (next.error?.status === 'unreachable' ? RETRY_MS : undefined)
      if (delay && !isPaused) timer = setTimeout(load, delay)
    }
    load()
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [path, revision, everyMs, timeoutMs, isPaused])
  return loaded.path === path || keepsLast ? loaded : {}
}
