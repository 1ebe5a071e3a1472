import assert from 'node:assert/strict'
import { createHash, randomUUID } from 'node:crypto'
import { createServer } from 'node:http'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { freePort, LOOPBACK, listen, startServer } from '../support/child.ts'
import { scratchFile } from '../support/scratch.ts'
import { type Client, httpClient } from './clients.ts'
import type { Subject } from './load.ts'
import { openSession } from './mcp.ts'
import { ferruleCommand, SHOP } from './subjects.ts'

/** Counted on every call, and never reached. */
export const subscriptions = { shop: { rate_limit: '100000000/minute' } }

/** Ferrule with metrics on, and closed to all but those who bear a token for the server's URL. */
export async function serveGuarded(
  backendUrl: string,
  access: object,
  tokenFor: (serverUrl: string) => Promise<string>,
  api: object = {},
): Promise<Client> {
  const endpoint = { port: await freePort(), path: '/shop/mcp' }
  const publicUrl = `http://${LOOPBACK}:${endpoint.port}`
  const config = {
    listen: { public_url: publicUrl },
    admin: { port: await freePort(), console: false },
    apis: { shop: { openapi: SHOP, base_url: backendUrl, ...api } },
    ...access,
  }
  const configPath = scratchFile('ferrule.yaml', JSON.stringify(config))
  const command = ferruleCommand('serve', '--config', configPath, '--port', `${endpoint.port}`)
  const child = await startServer(command, endpoint.port)
  await assert.rejects(openSession(endpoint), /401/, 'A caller with no credentials must get 401.')
  return httpClient(child, endpoint, async () => ({
    authorization: `Bearer ${await tokenFor(publicUrl + endpoint.path)}`,
  }))
}

export function ferruleWithKey(settings: object = {}): Subject {
  const key = randomUUID()
  const keys = [`sha256:${createHash('sha256').update(key).digest('hex')}`]
  const access = { ...settings, consumers: { bench: { keys, subscriptions } } }
  return (backendUrl) => serveGuarded(backendUrl, access, async () => key)
}

/** Redis shares the load's core. */
export const ferruleWithRedis: Subject = async (backendUrl) => {
  const port = await freePort()
  await startServer(['redis-server', '--bind', LOOPBACK, '--port', `${port}`, '--save', ''], port)
  return ferruleWithKey({ redis: `redis://${LOOPBACK}:${port}` })(backendUrl)
}

/** Each connection has an RS256 token for a subject of its own, from an issuer with RFC 8414 metadata. */
export const ferruleWithJwt: Subject = async (backendUrl) => {
  const header = { alg: 'RS256', kid: 'bench' }
  const { publicKey, privateKey } = await generateKeyPair(header.alg)
  const server = createServer()
  const issuer = `http://${LOOPBACK}:${await listen(server)}`
  const documents = new Map<string | undefined, object>([
    ['/.well-known/oauth-authorization-server', { issuer, jwks_uri: `${issuer}/jwks`, response_types_supported: [] }],
    ['/jwks', { keys: [{ ...(await exportJWK(publicKey)), ...header, use: 'sig' }] }],
  ])
  server.on('request', ({ url }, response) => {
    response.writeHead(documents.has(url) ? 200 : 404, { 'content-type': 'application/json' })
    response.end(JSON.stringify(documents.get(url)))
  })
  return serveGuarded(backendUrl, { oauth: { issuer, subscriptions } }, (aud) =>
    new SignJWT({ iss: issuer, aud, sub: randomUUID(), client_id: 'bench', jti: randomUUID() })
      .setProtectedHeader({ ...header, typ: 'at+jwt' })
      .setIssuedAt()
      .setExpirationTime('1h')
      .sign(privateKey),
  )
}
