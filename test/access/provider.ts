import { createServer } from 'node:http'
import { exportJWK, generateKeyPair } from 'jose'
import Provider from 'oidc-provider'
import { listen } from '../support/backend.ts'

export const MACHINE = { clientId: 'keeper', clientSecret: 'keeper-secret' }

/** Never visited: `visit` stops at it. */
export const CALLBACK = 'http://127.0.0.1/callback'

/** A real OAuth server, with one machine client and open registration. Its user, Ana, agrees to everything. */
export async function startProvider() {
  const server = createServer()
  const { url } = await listen(server)
  const { privateKey } = await generateKeyPair('RS256', { extractable: true })
  const machine = { client_id: MACHINE.clientId, client_secret: MACHINE.clientSecret }
  const provider = new Provider(url, {
    jwks: { keys: [await exportJWK(privateKey)] },
    clients: [{ ...machine, grant_types: ['client_credentials'], redirect_uris: [], response_types: [] }],
    scopes: ['write'],
    ttl: { AccessToken: 600, ClientCredentials: 600, Grant: 600, Interaction: 600, Session: 600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: 'write', accessTokenFormat: 'jwt' }),
      },
    },
  })
  const handle = provider.callback()
  server.on('request', async (request, response) => {
    if (!request.url?.startsWith('/interaction/')) return handle(request, response)
    const { params } = await provider.interactionDetails(request, response)
    const grant = new provider.Grant({ accountId: 'ana', clientId: params.client_id })
    grant.addOIDCScope(params.scope)
    grant.addResourceScope(params.resource, params.scope)
    const agreement = { login: { accountId: 'ana' }, consent: { grantId: await grant.save() } }
    await provider.interactionFinished(request, response, agreement)
  })
  return url
}

/** Does what a browser would with an authorization URL, and gives the callback's query. */
export async function visit(start: URL) {
  const cookies: string[] = []
  let url = start
  while (url.origin === start.origin) {
    const response = await fetch(url, { redirect: 'manual', headers: { cookie: cookies.join('; ') } })
    cookies.unshift(...response.headers.getSetCookie().map((cookie) => cookie.replace(/;.*/, '')))
    const location = response.headers.get('location')
    if (!location) throw new Error(await response.text())
    url = new URL(location, url)
  }
  return url.searchParams
}
