import { createHash, randomUUID } from 'node:crypto'
import { SignJWT } from 'jose'
import { type CannedReply, json, type Received, startBackend, write } from '../support/backend.ts'
import { signingKey } from '../support/issuer.ts'

/**
 * An OpenID Connect provider that signs in whoever the `user` cookie names. It is as strict as any: a refresh token that
 * is used ends the earlier access tokens, and one that is used twice ends all of its user's tokens.
 */
export async function startProvider() {
  const { privateKey } = await signingKey('only')
  const codes = new Map<string, { user: string; query: URLSearchParams }>()
  const access = new Map<string, string>()
  const refresh = new Map<string, { user: string; isUsed: boolean }>()
  const state = {
    users: { ana: { groups: ['staff'] }, bob: { groups: ['staff'] }, eve: {} } as Record<string, object>,
    lifetime: 3600,
    givesRefreshTokens: true,
    isDown: false,
    tokenError: '',
    tokenErrorStatus: 400,
    userReply: undefined as CannedReply | undefined,
    /** Awaited before it says who a token's user is. */
    beforeUser: async () => {},
    refreshes: 0,
    /** Every token that it has issued. */
    issued: [] as string[],
    userOf: (authorization = '') => access.get(authorization.replace(/^Bearer /, '')),
    expire: () => access.clear(),
    revoke(user: string) {
      for (const [token, owner] of access) if (owner === user) access.delete(token)
      for (const [token, one] of refresh) if (one.user === user) refresh.delete(token)
    },
  }

  async function tokensFor(user: string) {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`]
    access.set(access_token, user)
    refresh.set(refresh_token, { user, isUsed: false })
    state.issued.push(access_token, refresh_token)
    const id_token = await new SignJWT({ iss: server.url, sub: user, aud: 'ferrule' })
      .setProtectedHeader({ alg: 'ES256' })
      .setIssuedAt()
      .setExpirationTime('1h')
      .sign(privateKey)
    const renewable = state.givesRefreshTokens && { refresh_token }
    return json({ access_token, id_token, token_type: 'Bearer', expires_in: state.lifetime, ...renewable })
  }

  async function token(form: URLSearchParams) {
    const refused = json({ error: 'invalid_grant' }, 400)
    if (form.get('grant_type') === 'refresh_token') {
      state.refreshes += 1
      const found = refresh.get(form.get('refresh_token') ?? '')
      if (found?.isUsed) state.revoke(found.user)
      if (!found || found.isUsed) return refused
      found.isUsed = true
      for (const [old, owner] of access) if (owner === found.user) access.delete(old)
      return tokensFor(found.user)
    }
    const found = codes.get(form.get('code') ?? '')
    codes.delete(form.get('code') ?? '')
    const challenge = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url')
    const fits =
      found?.query.get('code_challenge') === challenge && found.query.get('redirect_uri') === form.get('redirect_uri')
    return fits ? tokensFor(found.user) : refused
  }

  async function answer({ url, headers, text }: Received): Promise<CannedReply> {
    const { pathname, searchParams: query } = new URL(url, server.url)
    if (state.isDown) return { status: 503 }
    if (pathname === '/token' && state.tokenError) return json({ error: state.tokenError }, state.tokenErrorStatus)
    if (pathname === '/token') return token(new URLSearchParams(text))
    if (pathname === '/register') return json({ client_id: 'registered' }, 201)
    if (pathname === '/user') {
      await state.beforeUser()
      if (state.userReply) return state.userReply
      const user = state.userOf(headers.authorization)
      return user ? json({ sub: user, ...state.users[user] }) : { status: 401 }
    }
    if (pathname === '/authorize') {
      const [code, user] = [randomUUID(), /user=(\w+)/.exec(headers.cookie ?? '')?.[1]]
      if (user) codes.set(code, { user, query })
      const result = new URLSearchParams({
        ...(user ? { code } : { error: 'access_denied' }),
        state: `${query.get('state')}`,
      })
      return { status: 302, headers: { location: `${query.get('redirect_uri')}?${result}` } }
    }
    return json({
      issuer: server.url,
      authorization_endpoint: `${server.url}/authorize`,
      token_endpoint: `${server.url}/token`,
      userinfo_endpoint: `${server.url}/user`,
      registration_endpoint: `${server.url}/register`,
      id_token_signing_alg_values_supported: ['ES256'],
    })
  }

  const server = await startBackend(async (response, received) => write(response, await answer(received)))
  return Object.assign(state, { url: server.url, requests: server.requests })
}
