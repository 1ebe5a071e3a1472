import { exportJWK, generateKeyPair, type JWTPayload, SignJWT } from 'jose'
import { json, startBackend, write } from './backend.ts'

export async function signingKey(kid: string) {
  const { publicKey, privateKey } = await generateKeyPair('ES256')
  return { kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } }
}

export const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds

/** An OAuth issuer that signs whatever a test asks for. Set `keys` and `isDown` at any time. */
export async function startIssuer() {
  const first = await signingKey('first')
  const state = { keys: [first], isDown: false }
  const server = await startBackend((response, { url }) => {
    const pages: Record<string, object> = {
      '/.well-known/openid-configuration': { issuer: server.url, jwks_uri: `${server.url}/keys` },
      '/keys': { keys: state.keys.map(({ jwk }) => jwk) },
    }
    if (state.isDown) response.destroy()
    else write(response, pages[url] ? json(pages[url]) : { status: 404 })
  })
  const claimsFor = (aud: string, claims: JWTPayload = {}) => ({
    iss: server.url,
    aud,
    sub: 'ana',
    exp: inSeconds(600),
    ...claims,
  })
  const sign = (aud: string, claims?: JWTPayload, { kid, privateKey } = first) =>
    new SignJWT(claimsFor(aud, claims)).setProtectedHeader({ alg: 'ES256', kid }).sign(privateKey)
  return Object.assign(state, { url: server.url, requests: server.requests, claimsFor, sign })
}
