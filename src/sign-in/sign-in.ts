import { createHmac } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { errors } from 'oidc-provider'
import { allowanceOf, Windows } from '../access/counters.ts'
import type { SignInService } from '../access/gate.ts'
import type { SignedIn } from '../access/subscribers.ts'
import { ApprovalLedger } from '../approval/ledger.ts'
import { lazy } from '../base/lazy.ts'
import type { Log } from '../base/log.ts'
import type { SignInConfig } from '../config/sign-in.ts'
import { Refusal } from '../core/refusal.ts'
import { OAuthFailure } from '../credentials/code-flow.ts'
import { Connections } from '../credentials/connections.ts'
import type { PersonalCredential } from '../credentials/personal.ts'
import { isListed } from '../http-client/allowed-hosts.ts'
import { type Fetch, fetchThrough } from '../http-client/fetch.ts'
import type { Pools } from '../http-client/pools.ts'
import { createPublicDispatcher } from '../http-client/public-hosts.ts'
import { toWire } from '../json/wire.ts'
import type { Listeners } from '../mcp/listeners.ts'
import type { Store } from '../store/store.ts'
import type { Handler } from '../transport/http.ts'
import { sendRefusal } from '../transport/http-reply.ts'
import { answerPreflight } from '../transport/origin.ts'
import type { Endpoint } from '../transport/snapshot.ts'
import { accountPage } from './account-page.ts'
import { Accounts } from './accounts.ts'
import { approvalPage } from './approval-page.ts'
import { AuthorizationServer, ROUTES } from './authorization-server.ts'
import { Browsers, type Purpose, type Visitor } from './browsers.ts'
import { connectCallback, connectPage, finishConnectBySignIn } from './connect-page.ts'
import { consentPage, finishConsent } from './consent-page.ts'
import { Grants } from './grants.ts'
import { PageError, redirect, sendPage } from './page.ts'

/** One request of a browser's. */
export interface Visit {
  request: IncomingMessage
  response: ServerResponse
  query: URLSearchParams
}

export interface SignInServices {
  store: Store
  pools: Pools
  log: Log
  listeners: Listeners
}

const CALLBACK = '/callback'
const METADATA = /^\/\.well-known\/(oauth-authorization-server|openid-configuration)/
/** For each kind of request by which anyone at all can make the gateway write or fetch, in each process. */
const OPEN_RATE = { calls: 100, seconds: 5 }

function queryOf({ url = '' }: IncomingMessage): URLSearchParams {
  return new URLSearchParams(url.replace(/^[^?]*/, ''))
}

/** All that `sign_in` turns on: the authorization server, people's credentials, and their pages. */
export class SignIn implements SignInService {
  /** The gateway's public URL, which is also its issuer. */
  readonly url: string
  readonly connections: Connections
  readonly grants: Grants
  readonly browsers: Browsers
  readonly server: AuthorizationServer
  /** Set with each snapshot. */
  served: ReadonlyMap<string, Endpoint> = new Map()
  readonly endpoints = (): ReadonlyMap<string, Endpoint> => this.served
  readonly #accounts: Accounts
  readonly #store: Store
  readonly #log: Log
  readonly #windows = new Windows()

  constructor(config: SignInConfig, url: string, { store, pools, log, listeners }: SignInServices) {
    const fetchTrusted = fetchThrough(pools.for('sign_in'))
    const fetchPublic = fetchThrough(lazy(createPublicDispatcher))
    const fetch: Fetch = async (target, init) => {
      this.#count('fetch')
      return (isListed(config.trusted_client_hosts, new URL(target)) ? fetchTrusted : fetchPublic)(target, init)
    }
    this.url = url
    this.#store = store
    this.#log = log
    // An MCP source's tools depend on whether a person has connected it.
    this.connections = new Connections(store, () => void listeners.announce())
    this.#accounts = new Accounts(config, store, this.connections, fetchTrusted)
    this.grants = new Grants(store, this.#accounts)
    this.browsers = new Browsers(url, store, this.#accounts)
    this.server = new AuthorizationServer({
      url,
      store,
      accounts: this.#accounts,
      grants: this.grants,
      fetch,
      log,
      endpoints: this.endpoints,
      count: (kind) => this.#count(kind),
    })
  }

  verify(token: string, serverPath: string): SignedIn | Promise<SignedIn> {
    return this.grants.verify(token, serverPath)
  }

  route(path: string): Handler | undefined {
    // A proxy may or may not pass on the path of `public_url`, which follows that of the metadata.
    const metadata = METADATA.exec(path)?.[0]
    if (metadata) return this.#endpoint(metadata)
    const [, first, second, third, fourth] = path.split('/')
    if (`/${first}` === ROUTES.authorization)
      return this.page(({ request, response, query }) => {
        if (!second) this.#count('authorize')
        return this.server.serve(path, query, request, response)
      })
    if (Object.values(ROUTES).includes(path)) return this.#endpoint(path)
    if (path === CALLBACK) return this.page((visit) => this.#callback(visit))
    if (path === '/account') return this.page((visit) => accountPage(this, visit))
    if (!second || fourth) return undefined
    if (first === 'consent' && !third) return this.page((visit) => consentPage(this, visit))
    if (first === 'approvals' && !third)
      return this.page((visit) => approvalPage(this, visit, new ApprovalLedger(this.#store), second))
    if (first === 'connect' && !third) return this.page((visit) => connectPage(this, visit, second))
    if (first === 'connect' && third === 'callback') return this.page((visit) => connectCallback(this, visit, second))
    return undefined
  }

  /** Makes a handler that shows its failures as pages. */
  page(serve: (visit: Visit) => Promise<void>): Handler {
    return async (request, response) => {
      try {
        await serve({ request, response, query: queryOf(request) })
      } catch (error) {
        sendPage(response, this.#asPageError(error).page)
      }
    }
  }

  /** Who is at the browser. If nobody is signed in, it sends them to do so and back to this page, and gives nothing. */
  async requireVisitor(request: IncomingMessage, response: ServerResponse): Promise<Visitor | undefined> {
    const visitor = await this.browsers.visitorOf(request)
    if (!visitor) await this.sendToProvider({ request, response }, { kind: 'page', path: request.url ?? '' })
    return visitor
  }

  async sendToProvider({ request, response }: Omit<Visit, 'query'>, purpose: Purpose): Promise<void> {
    this.#count('provider')
    await this.browsers.send(request, response, { flow: this.#accounts.flow, callback: CALLBACK, purpose })
  }

  async linkFor(owner: string, credential: PersonalCredential): Promise<string> {
    return `${this.url}/connect/${credential.setting.api}?for=${await this.markOf(owner, credential)}`
  }

  /** Ties a link to its person. It tells nothing about them, and lets nobody in. */
  async markOf(owner: string, { key }: PersonalCredential): Promise<string> {
    return createHmac('sha256', await this.#store.secretFor('links'))
      .update(owner + key)
      .digest('hex')
      .slice(0, 24)
  }

  /** Where the provider sends the browser back. */
  async #callback(visit: Visit): Promise<void> {
    const { request, response, query } = visit
    const { pending, purpose } = await this.browsers.receive(request, CALLBACK, query)
    if (purpose.kind === 'consent' && query.get('error') === 'access_denied') {
      return finishConsent(this, visit, purpose.interaction, undefined)
    }
    const account = await this.#accounts.signIn(await this.#accounts.flow.finish(pending, query))
    await this.browsers.startSession(response, account)
    this.#log.info('Signed in.', { subject: account.person.subject })
    if (purpose.kind === 'consent') await finishConsent(this, visit, purpose.interaction, account)
    else if (purpose.kind === 'page') redirect(response, this.url + purpose.path)
    else finishConnectBySignIn(this, visit, purpose.api, purpose.owner === account.owner)
  }

  /** One that clients call. It takes no cookie, so any web page may. */
  #endpoint(path: string): Handler {
    return async (request, response) => {
      response.setHeader('access-control-allow-origin', '*')
      if (request.method === 'OPTIONS') return answerPreflight(request, response)
      try {
        if (path === ROUTES.registration) this.#count('register')
        await this.server.serve(path, queryOf(request), request, response)
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        sendRefusal(response, error, toWire({ error: 'temporarily_unavailable', error_description: error.message }))
      }
    }
  }

  #count(kind: string): void {
    if (!this.#windows.take([allowanceOf(kind, '', OPEN_RATE)])) return
    const message = 'Too many people are signing in at once. Try again in a moment.'
    throw new Refusal('rate_limited', message, { retryAfterSeconds: OPEN_RATE.seconds })
  }

  #asPageError(error: unknown): PageError {
    if (error instanceof PageError) return error
    if (error instanceof Refusal)
      return new PageError(error.kind === 'rate_limited' ? 429 : 503, 'Try again later', error.message)
    if (error instanceof errors.OIDCProviderError)
      return new PageError(400, 'Cannot sign in', 'Start again from your client.')
    if (!(error instanceof OAuthFailure)) throw error
    const message = `The authorization server ${error.message}.`
    this.#log.warn(`A sign-in failed. ${message}`)
    return new PageError(502, 'That did not work', message)
  }
}
