import { hash, randomBytes } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { text } from 'node:stream/consumers'
import type { CodeFlow, PendingAuthorization } from '../credentials/code-flow.ts'
import type { Store } from '../store/store.ts'
import type { Table } from '../store/table.ts'
import type { Account, Accounts } from './accounts.ts'
import { INTERACTION_SECONDS } from './authorization-server.ts'
import { PageError, redirect } from './page.ts'

/** Someone who is signed in to the gateway's pages. */
export interface Visitor extends Account {
  /** For the forms that they are shown. */
  csrf: string
}

/** Why a browser was sent to another server: what to do once it is back. */
export type Purpose =
  | { kind: 'consent'; interaction: string }
  | { kind: 'page'; path: string }
  | { kind: 'connect'; owner: string; api: string; key: string }

/** A page's groups are as old as its session, at most. */
const SESSION_SECONDS = 3600
const MAX_FORM_SIZE = 32_768

function csrfOf(cookie: string): string {
  return hash('sha256', `csrf ${cookie}`, 'base64url')
}

/**
 * Tells browsers apart, by two random cookies. `browser` ties a consent and a callback to the browser that began them.
 * `session` is made anew at each sign-in, and stands for an account.
 */
export class Browsers {
  readonly #url: string
  readonly #accounts: Accounts
  readonly #sessions: Table<string>
  readonly #redirects: Table<{ pending: PendingAuthorization; purpose: Purpose }>

  constructor(url: string, store: Store, accounts: Accounts) {
    this.#url = url
    this.#accounts = accounts
    this.#sessions = store.table('sessions')
    this.#redirects = store.table('redirects')
  }

  async visitorOf(request: IncomingMessage): Promise<Visitor | undefined> {
    const session = this.#cookie(request, 'session')
    const id = session && (await this.#sessions.get(session))
    const account = id && (await this.#accounts.find(id))
    return account ? { ...account, csrf: csrfOf(session) } : undefined
  }

  async startSession(response: ServerResponse, { id }: Account): Promise<void> {
    await this.#sessions.set(this.#setCookie(response, 'session'), id, SESSION_SECONDS * 1000)
  }

  async endSession(request: IncomingMessage): Promise<void> {
    await this.#sessions.take(this.#cookie(request, 'session') ?? '')
  }

  /** For a form that is shown before anyone has signed in. */
  csrfFor(request: IncomingMessage, response: ServerResponse): string {
    return csrfOf(this.#browserOf(request, response))
  }

  /** Sends the browser to an authorization server. */
  async send(
    request: IncomingMessage,
    response: ServerResponse,
    { flow, callback, purpose }: { flow: CodeFlow; callback: string; purpose: Purpose },
  ): Promise<void> {
    const { url, pending } = await flow.begin(this.#url + callback)
    const key = `${this.#browserOf(request, response)} ${callback} ${pending.state}`
    await this.#redirects.set(key, { pending, purpose }, INTERACTION_SECONDS * 1000)
    redirect(response, url)
  }

  /** What `send` kept. It is given once, and only to the same browser at the same callback. */
  async receive(
    request: IncomingMessage,
    callback: string,
    query: URLSearchParams,
  ): Promise<{ pending: PendingAuthorization; purpose: Purpose }> {
    const found = await this.#redirects.take(`${this.#cookie(request, 'browser')} ${callback} ${query.get('state')}`)
    if (found) return found
    const message = `It was used already, has expired, or did not begin in this browser at ${this.#url}. Start again.`
    throw new PageError(400, 'This sign-in is not valid', message)
  }

  #browserOf(request: IncomingMessage, response: ServerResponse): string {
    return this.#cookie(request, 'browser') ?? this.#setCookie(response, 'browser')
  }

  /** The prefix keeps other hosts of the domain from setting it, and the digest tells gateways on one host apart. */
  #nameOf(cookie: string): string {
    return `${this.#url.startsWith('https:') ? '__Host-' : ''}ferrule-${cookie}-${hash('sha256', this.#url).slice(0, 8)}`
  }

  #cookie({ headers }: IncomingMessage, cookie: string): string | undefined {
    return new RegExp(`(?:^|; *)${this.#nameOf(cookie)}=([\\w-]{43})(?:;|$)`).exec(headers.cookie ?? '')?.[1]
  }

  #setCookie(response: ServerResponse, cookie: string): string {
    const value = randomBytes(32).toString('base64url')
    const secure = this.#url.startsWith('https:') ? '; Secure' : ''
    response.appendHeader('set-cookie', `${this.#nameOf(cookie)}=${value}; Path=/; HttpOnly; SameSite=Lax${secure}`)
    return value
  }
}

/** The fields of a posted `form`. Throws unless it came from a page that was given `csrf`. */
export async function readForm(request: IncomingMessage, csrf: string): Promise<URLSearchParams> {
  if (!(Number(request.headers['content-length']) <= MAX_FORM_SIZE)) {
    throw new PageError(413, 'This form is too large', 'Go back, and check what you entered.')
  }
  const fields = new URLSearchParams(await text(request).catch(() => ''))
  // Digests are compared, so the time that it takes tells nothing.
  if (csrfOf(fields.get('csrf') ?? '') === csrfOf(csrf)) return fields
  throw new PageError(403, 'This form has expired', 'Nothing was changed. Go back, reload the page and try again.')
}
