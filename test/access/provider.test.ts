import {
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from '@modelcontextprotocol/client'
import { expect, test } from 'vitest'
import { userAgent } from '../people/support.ts'
import { clientOf } from '../support/client.ts'
import { bearer, serveZoo } from '../support/gateway.ts'
import { connect, OFFICIAL_CLIENTS } from '../support/official-clients.ts'
import { ZOO } from '../support/openapi.ts'
import { CALLBACK, MACHINE, startProvider, visit } from './provider.ts'

const tools = { add: { scopes: ['write'] } }

test.each(OFFICIAL_CLIENTS)('%s finds the issuer from our 401, gets a token and calls', async (kind) => {
  const issuer = await startProvider()
  const consumers = { keeper: { client_ids: ['keeper'], subscriptions: { zoo: { scopes: ['write'] }, farm: {} } } }
  const servers = { zoo: { tools }, farm: { apis: { zoo: {} } } }
  const { url, origin, backend } = await serveZoo({ oauth: { issuer }, consumers, servers })
  const authProvider = new ClientCredentialsProvider({ ...MACHINE, expectedIssuer: issuer })
  const client = await connect(kind, { url, authProvider })
  await client.callTool({ name: 'add' })
  expect(backend.requests.map(({ method, headers }) => [method, headers.authorization])).toEqual([['POST', undefined]])
  const elsewhere = clientOf(`${origin}/farm/mcp`, bearer(authProvider.tokens()?.access_token ?? ''))
  expect((await elsewhere.call('list')).error.message).toContain('its "aud" claim is wrong')
})

test('a user signs in through the official client, which asks for the scopes that our 401 names', async () => {
  const oauth = { issuer: await startProvider(), subscriptions: { zoo: {} } }
  const { url, backend } = await serveZoo({ oauth, server: { tools } })
  const { kept, authProvider } = userAgent({
    redirectUrl: CALLBACK,
    clientMetadata: {
      redirect_uris: [CALLBACK],
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code'],
    },
  })
  const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider })
  await expect(new Client({ name: 'test', version: '1' }).connect(transport)).rejects.toThrow(UnauthorizedError)
  await transport.finishAuth(await visit(kept.page))
  await (await connect('client 2.x, legacy', { url, authProvider })).callTool({ name: 'add' })
  expect(backend.requests).toHaveLength(1)
})

test("the gateway gets a backend's token from a real OAuth server", async () => {
  const scheme = {
    type: 'openIdConnect',
    openIdConnectUrl: `${await startProvider()}/.well-known/openid-configuration`,
  }
  const document = { ...ZOO, security: [{ scheme: ['write'] }], components: { securitySchemes: { scheme } } }
  const client = { client_id: MACHINE.clientId, client_secret: MACHINE.clientSecret, resource: 'urn:zoo' }
  const { mcp, backend } = await serveZoo({ document, api: { credentials: { scheme: client } } })
  await mcp.call('list')
  const [, claims = ''] = backend.requests[0]?.headers.authorization?.split('.') ?? []
  expect(JSON.parse(Buffer.from(claims, 'base64url').toString())).toMatchObject({ aud: 'urn:zoo', scope: 'write' })
})
