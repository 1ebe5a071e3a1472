import { hash, randomBytes, randomUUID } from 'node:crypto'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { LOOPBACK, listen } from '../support/child.ts'
import { scratchFolder } from '../support/scratch.ts'
import { serveGuarded, subscriptions } from './guarded.ts'
import type { Subject } from './load.ts'

const REDIRECT = `http://${LOOPBACK}/done`

/** A plain OAuth provider at which each sign-in is a new person. Its tokens are as long as a JWT. */
async function startProvider(): Promise<string> {
  const server = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? '', REDIRECT)
    const location = `${query.get('redirect_uri')}?code=any&state=${query.get('state')}`
    const reply = { access_token: randomBytes(675).toString('base64url'), sub: randomUUID(), groups: ['staff'] }
    if (pathname === '/authorize') response.writeHead(302, { location }).end()
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply))
  })
  return `http://${LOOPBACK}:${await listen(server)}`
}

/** Follows redirects and allows the client, as a person would. Gives the code. */
async function consent(start: string): Promise<string> {
  const cookies: string[] = []
  let [url, body]: [URL, URLSearchParams?] = [new URL(start)]
  while (!url.href.startsWith(REDIRECT)) {
    const headers = { cookie: cookies.join('; ') }
    const response = await fetch(url, { method: body ? 'POST' : 'GET', headers, body, redirect: 'manual' })
    cookies.push(...response.headers.getSetCookie().map((line) => line.replace(/;.*/, '')))
    const csrf = /name="csrf" value="([^"]+)"/.exec(await response.text())?.[1]
    if (response.status >= 400) throw new Error(`Signing in failed with ${response.status}.`)
    body = csrf ? new URLSearchParams({ csrf, action: 'allow' }) : undefined
    url = new URL(response.headers.get('location') ?? '', url)
  }
  return url.searchParams.get('code') ?? ''
}

async function signIn(resource: string): Promise<string> {
  const { origin } = new URL(resource)
  const post = async (path: string, init: RequestInit): Promise<Record<string, string>> =>
    (await fetch(origin + path, { method: 'POST', ...init })).json() as Promise<Record<string, string>>
  const { client_id = '' } = await post('/register', {
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ redirect_uris: [REDIRECT], token_endpoint_auth_method: 'none' }),
  })
  const code_verifier = randomBytes(32).toString('base64url')
  const common = { client_id, redirect_uri: REDIRECT, resource }
  const proof = { code_challenge: hash('sha256', code_verifier, 'base64url'), code_challenge_method: 'S256' }
  const code = await consent(
    `${origin}/authorize?${new URLSearchParams({ ...common, ...proof, response_type: 'code' })}`,
  )
  const body = new URLSearchParams({ ...common, grant_type: 'authorization_code', code, code_verifier })
  return (await post('/token', { body })).access_token ?? ''
}

/** Each connection is a person who has signed in, and whose own token goes to the backend. */
export function ferruleSignedIn(settings: object = {}): Subject {
  return (backendUrl) => serveSignedIn(backendUrl, settings)
}

async function serveSignedIn(backendUrl: string, settings: object): ReturnType<Subject> {
  const provider = await startProvider()
  const endpoints = {
    authorize_url: `${provider}/authorize`,
    token_url: `${provider}/token`,
    user_url: `${provider}/user`,
  }
  const access = {
    ...settings,
    store: { path: join(scratchFolder(), 'ferrule.db'), secret: randomUUID() },
    sign_in: { client_id: 'bench', ...endpoints },
    consumers: { staff: { groups: ['staff'], subscriptions } },
  }
  return serveGuarded(backendUrl, access, signIn, { credentials: { 'header:Authorization': { personal: 'sign_in' } } })
}
