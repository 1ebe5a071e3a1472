import type { Dispatcher } from 'undici'
import { headerOf } from '../base/http.ts'
import { USER_AGENT } from './download.ts'
import { exchange } from './exchange.ts'
import { ExchangeFailure } from './failure.ts'

export type Fetch = (
  url: string | URL,
  init?: Pick<RequestInit, 'method' | 'headers'> & { body?: unknown },
) => Promise<Response>

/** Hosted clients wait 10 s for a token. */
export const OAUTH_TIMEOUT_MS = 8000
const LIMITS = { timeout: OAUTH_TIMEOUT_MS, maxSize: 2 ** 20, sizeSetting: 'an OAuth reply' }

/** A `fetch` for the OAuth libraries, with our pools, proxies and limits. It sends only text, and follows no redirect. */
export function fetchThrough(dispatcher: () => Dispatcher): Fetch {
  return async (url, { method = 'GET', headers, body } = {}) => {
    const { origin, pathname, search } = new URL(url)
    const request = {
      origin,
      path: pathname + search,
      method,
      headers: { ...Object.fromEntries(new Headers(headers)), 'user-agent': USER_AGENT },
      body: body?.toString(),
    }
    const pool = dispatcher()
    const bounds = { deadline: performance.now() + LIMITS.timeout, maxSize: LIMITS.maxSize }
    const reply = await exchange(pool, request, bounds).catch((error) => {
      throw error instanceof ExchangeFailure ? new Error(error.describe(LIMITS), { cause: error }) : error
    })
    return new Response(reply.body.length > 0 ? new Uint8Array(reply.body) : null, {
      status: reply.status,
      headers: Object.keys(reply.headers).map((name): [string, string] => [name, headerOf(reply.headers, name) ?? '']),
    })
  }
}
