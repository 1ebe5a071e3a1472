import { createHash, randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import type { GatewayConfig } from '../../src/index.ts'
import { freePort } from '../external/redis-server.ts'
import { json, startBackend, write } from '../support/backend.ts'
import { clientOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, QUIET, startGateway } from '../support/gateway.ts'
import { ZOO } from '../support/openapi.ts'
import { startProvider } from './provider.ts'

/** Where a client's user is sent back to. Nothing is ever sent there. */
export const REDIRECT = 'http://127.0.0.1:9/back'
export const SECRET = 'a secret that is long enough'
export const SECURED = {
  ...ZOO,
  security: [{ token: [] }],
  components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
}

/** Moves the clock of this process on, until the test ends. */
export function skip(seconds: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + seconds * 1000, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
}

export const linkIn = (result: unknown) => /http\S+$/.exec(textOf(result))?.[0] ?? 'no link'

/** A browser without scripts, whose user is signed in at the provider. */
export function browserOf(user: string) {
  const cookies = new Map(user ? [['user', user]] : [])

  /** Follows redirects, but for one that `stopAt` matches. */
  async function open(start: string, form?: Record<string, string>, stopAt = /^http:\/\/127.0.0.1:9\/|^(?!http:)/) {
    let [url, body] = [start, form && new URLSearchParams(form)]
    for (;;) {
      const cookie = Array.from(cookies, (pair) => pair.join('=')).join('; ')
      const headers = { cookie, accept: 'text/html' }
      const response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' })
      for (const line of response.headers.getSetCookie()) cookies.set(...(line.split(/[=;]/, 2) as [string, string]))
      const [text, location] = [await response.text(), response.headers.get('location')]
      const csrf = /name="csrf" value="([^"]+)"/.exec(text)?.[1] ?? ''
      const submit = (fields = {}, stop?: RegExp) => open(url, { csrf, ...fields }, stop)
      if (location) url = new URL(location, url).href
      const page = { url, text, status: response.status, headers: response.headers, submit }
      if (!location || stopAt.test(url)) return { ...page, query: Object.fromEntries(new URL(url).searchParams) }
      body = undefined
    }
  }
  return { open, cookies }
}

/** The steps that an OAuth client takes, one by one. */
export function oauthClientOf(origin: string) {
  async function post(path: string, body: string | URLSearchParams) {
    const headers = typeof body === 'string' ? { 'content-type': 'application/json' } : undefined
    const response = await fetch(origin + path, { method: 'POST', body, headers })
    return { status: response.status, ...JSON.parse((await response.text()) || '{}') }
  }
  const send = (path: string, fields: Record<string, string>) => post(path, new URLSearchParams(fields))
  const register = (metadata = {}) =>
    post(
      '/register',
      JSON.stringify({
        client_name: 'Agent',
        redirect_uris: [REDIRECT],
        token_endpoint_auth_method: 'none',
        ...metadata,
      }),
    )

  async function begin(params: Record<string, string> = {}) {
    const [client_id, code_verifier] = [params.client_id ?? (await register()).client_id, randomUUID() + randomUUID()]
    const query = new URLSearchParams({
      client_id,
      response_type: 'code',
      redirect_uri: REDIRECT,
      resource: `${origin}/zoo/mcp`,
      state: 'mine',
      code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
      code_challenge_method: 'S256',
      ...params,
    })
    const redeem = (code = '', fields = {}) =>
      send('/token', {
        grant_type: 'authorization_code',
        client_id,
        code,
        code_verifier,
        redirect_uri: `${query.get('redirect_uri')}`,
        ...fields,
      })
    const refresh = (refresh_token: string) => send('/token', { grant_type: 'refresh_token', client_id, refresh_token })
    return { client_id, link: `${origin}/authorize?${query}`, redeem, refresh }
  }

  async function signIn(user: string, params?: Record<string, string>) {
    const [flow, browser] = [await begin(params), browserOf(user)]
    const back = await (await browser.open(flow.link)).submit({ action: 'allow' })
    const tokens = await flow.redeem(back.query.code)
    return { ...flow, browser, back, tokens, mcp: as(tokens.access_token) }
  }
  const as = (token: string, server = 'zoo') => clientOf(`${origin}/${server}/mcp`, bearer(token))
  return { send, register, begin, signIn, as }
}

interface Setup extends Partial<Omit<GatewayConfig, 'apis' | 'sign_in'>> {
  api?: (providerUrl: string) => Partial<GatewayConfig['apis'][string]>
  sign_in?: (providerUrl: string) => object
  document?: object
}

/** A config file with `sign_in`, whose backend answers with the name of its token's user. Staff may call it. */
export async function configureSignIn({ api, sign_in, document = SECURED, ...rest }: Setup = {}) {
  const [provider, port, files] = [await startProvider(), await freePort(), scratch()]
  const backend = await startBackend((response, { headers }) => {
    const user = provider.userOf(headers.authorization)
    write(response, json({ user, echo: headers.authorization }, user ? 200 : 401))
  })
  const origin = `http://127.0.0.1:${port}`
  const zoo = {
    openapi: files.write('zoo.json', document),
    base_url: backend.url,
    credentials: { token: { personal: 'sign_in' } },
  }
  const config = {
    ...QUIET,
    listen: { port, public_url: origin },
    store: { path: join(files.folder, 'ferrule.db'), secret: SECRET },
    sign_in: { issuer: provider.url, client_id: 'ferrule', client_secret: 'hush', ...sign_in?.(provider.url) },
    apis: { zoo: { ...zoo, ...api?.(provider.url) } },
    consumers: { staff: { groups: ['staff'], subscriptions: { zoo: {} } } },
    ...rest,
  }
  const edit = (changes = {}) => files.write('ferrule.json', { ...config, ...changes })
  return { ...oauthClientOf(origin), provider, backend, origin, files, config, edit, file: edit() }
}

export async function serveSignIn(setup?: Setup) {
  const configured = await configureSignIn(setup)
  const { gateway, origin: local } = await startGateway(configured.file)
  return { ...configured, gateway, local }
}

/** What an app with a user keeps during the flow, for an official client. */
export function userAgent(more = {}) {
  const kept: Record<string, never> = {}
  const keep = (name: string) => (value: unknown) => void Object.assign(kept, { [name]: value })
  const authProvider = {
    redirectUrl: REDIRECT,
    clientMetadata: { client_name: 'Agent', redirect_uris: [REDIRECT], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    redirectToAuthorization: keep('page'),
    ...more,
  }
  return { kept, authProvider }
}
