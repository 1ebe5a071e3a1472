import { useEffect, useState } from 'preact/hooks'
import { messageOf } from '../src/base/error.ts'

export type * from '../src/admin/views.ts'

export interface Loaded<T> {
  /** The last good answer, which stays while later ones fail. */
  data?: T
  error?: string
}

/** Moves the token from the address to this tab's storage, and says whether there was one. */
export function takeToken(): boolean {
  const token = /^#token=([\w-]+)/.exec(location.hash)?.[1]
  if (!token) return false
  sessionStorage.setItem('token', token)
  history.replaceState(null, '', '/')
  return true
}

export async function ask<T>(path: string, body?: object): Promise<T> {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${sessionStorage.getItem('token')}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error('The gateway does not answer.')
  })
  const answer = await response.json()
  if (!response.ok) throw new Error(answer.error)
  return answer
}

/** Loads a path, and again whenever `revision` changes or `everyMs` passes. */
export function useApi<T>(path: string, { revision, everyMs }: { revision?: number; everyMs?: number }): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T> & { path?: string }>({})
  useEffect(() => {
    let isWanted = true
    let timer: number | undefined
    async function load(): Promise<void> {
      const next = await ask<T>(path).then(
        (data) => ({ data }),
        (error) => ({ error: messageOf(error) }),
      )
      if (!isWanted) return
      setLoaded((last) => ({ path, data: last.path === path ? last.data : undefined, ...next }))
      if (everyMs) timer = setTimeout(load, everyMs)
    }
    load()
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [path, revision, everyMs])
  return loaded.path === path ? loaded : {}
}
