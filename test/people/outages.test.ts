import { expect, test } from 'vitest'
import { serveSignIn } from './support.ts'

test.each([
  ["refuses the gateway's secret as Keycloak does", { tokenError: 'unauthorized_client', tokenErrorStatus: 401 }],
  ['limits its rate as GitHub does', { userReply: { status: 403, headers: { 'x-ratelimit-remaining': '0' } } }],
])('a sign-in outlives a provider that %s', async (_, fault) => {
  const { signIn, provider } = await serveSignIn()
  provider.givesRefreshTokens = 'tokenError' in fault
  const { tokens, refresh } = await signIn('ana')
  Object.assign(provider, fault)
  expect(await refresh(tokens.refresh_token)).toMatchObject({ status: 503, error: 'temporarily_unavailable' })
  Object.assign(provider, { tokenError: '', userReply: undefined })
  expect((await refresh(tokens.refresh_token)).status).toBe(200)
})
