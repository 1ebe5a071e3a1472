import type { Dispatcher } from 'undici'
import type { HttpReply } from '../base/http.ts'
import { VERSION } from '../base/package.ts'
import { isPlainHttpUrl } from './allowed-hosts.ts'
import { exchange } from './exchange.ts'
import { ExchangeFailure, type NamedLimits } from './failure.ts'
import { locationOf, MAX_REDIRECTS } from './redirect.ts'

export const USER_AGENT = `ferrule/${VERSION}`

export interface Download extends NamedLimits {
  dispatcher: Dispatcher
  /** The headers to send to a URL, asked again at each redirect so that secrets stay on their origin. */
  headersFor?(url: URL): Record<string, string>
  mayFollow?(url: URL): boolean
}

/** An answer that is neither the resource nor a redirect to it. */
export class StatusError extends Error {
  readonly status: number

  constructor({ status, statusText }: HttpReply) {
    super(`answered ${status} ${statusText}`.trim())
    this.status = status
  }
}

/** One request for the gateway's own needs. Its errors complete a sentence that starts with the server's role. */
export async function requestOnce(url: URL, options: Download, form?: URLSearchParams): Promise<HttpReply> {
  const headers: Record<string, string> = { 'user-agent': USER_AGENT, accept: 'application/json, */*;q=0.8' }
  if (form) headers['content-type'] = 'application/x-www-form-urlencoded'
  Object.assign(headers, options.headersFor?.(url))
  const request = {
    origin: url.origin,
    path: url.pathname + url.search,
    method: form ? 'POST' : 'GET',
    headers,
    body: form?.toString(),
  }
  try {
    return await exchange(options.dispatcher, request, {
      deadline: performance.now() + options.timeout,
      maxSize: options.maxSize,
    })
  } catch (error) {
    throw error instanceof ExchangeFailure ? new Error(error.describe(options), { cause: error }) : error
  }
}

/** Fetches a document or a key set, following redirects. Gives the URL where it was found. */
export async function download(start: string, options: Download): Promise<{ url: string; bytes: Buffer }> {
  let url = new URL(start)
  for (let redirects = 0; ; redirects += 1) {
    const reply = await requestOnce(url, options)
    if (reply.status === 200) return { url: url.href, bytes: reply.body }
    const next = locationOf(reply, url.href)
    if (!next || redirects === MAX_REDIRECTS) throw new StatusError(reply)
    const isDowngrade = url.protocol === 'https:' && next.protocol !== 'https:'
    const isOwnOrigin = next.origin === url.origin
    if (!isOwnOrigin && (!isPlainHttpUrl(next) || isDowngrade || !options.mayFollow?.(next))) {
      throw new Error('redirects to another origin. Give the final URL, or list its host in allowed_hosts')
    }
    url = next
  }
}
