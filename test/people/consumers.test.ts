import { expect, test } from 'vitest'
import { json, write } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { bearer, holderOf, type Setup, serveZoo } from '../support/gateway.ts'
import { startIssuer } from '../support/issuer.ts'
import { SECRET, SECURED } from './support.ts'

async function serveWithIssuer({ oauth, ...setup }: Omit<Setup, 'oauth'> & { oauth?: object }) {
  const issuer = await startIssuer()
  const zoo = await serveZoo({ ...setup, oauth: { issuer: issuer.url, audience: 'zoo', ...oauth } })
  return { ...zoo, person: async (claims: object) => zoo.as(bearer(await issuer.sign('zoo', { ...claims }))) }
}

test('a call runs as the first consumer that permits the whole of it', async () => {
  const { person, backend } = await serveWithIssuer({
    oauth: { groups_claim: 'realm.roles' },
    document: SECURED,
    api: { headers: { 'X-Team': '${caller.name}' }, credentials: { token: 'common' } },
    server: { tools: { add: { scopes: ['write'] } } },
    consumers: {
      readers: { groups: ['staff'], subscriptions: { zoo: { read_only: true, scopes: ['write'] } } },
      guests: { groups: ['guests'], subscriptions: { zoo: {} } },
      writers: {
        people: ['ana'],
        subscriptions: { zoo: { scopes: ['write'] } },
        credentials: { zoo: { token: 'own' } },
      },
    },
  })
  const realm = { roles: ['guests', 'staff'] }
  const [ana, bob] = [await person({ realm }), await person({ sub: 'bob', realm })]
  for (const tool of ['list', 'add']) await ana.call(tool)
  expect([await bob.names(), (await bob.call('add')).status, await ana.names()]).toEqual([
    ['list'],
    403,
    ['list', 'add'],
  ])
  expect(backend.requests.map(({ headers }) => `${headers['x-team']} ${headers.authorization}`)).toEqual([
    'readers Bearer common',
    'writers Bearer own',
  ])
})

test('a read-only subscription has no way to write in search mode', async () => {
  const consumers = { reader: holderOf('key', { zoo: { read_only: true } }) }
  const { as, backend } = await serveZoo({ consumers, server: { discovery: 'search' } })
  const mcp = as(bearer('key'))
  expect(await mcp.names()).not.toContain('call_write_tool')
  for (const tool of ['add', 'call_write_tool', 'call_read_tool']) {
    expect((await mcp.call(tool, tool === 'add' ? {} : { name: 'add' })).error.message).toContain('read-only')
  }
  expect(backend.requests).toEqual([])
})

test("each person of a group has the subscription's whole rate limit", async () => {
  const consumers = { staff: { groups: ['staff'], subscriptions: { zoo: { rate_limit: '1/hour' } } } }
  const { person } = await serveWithIssuer({ consumers })
  const status = async (sub: string) => (await (await person({ sub, groups: 'staff' })).call('list')).status
  expect([await status('ana'), await status('ana'), await status('bob')]).toEqual([200, 429, 200])
})

test('a call that lacks a value for ${caller.*}, or whose value a header would change, is not sent', async () => {
  const { person, as, backend } = await serveWithIssuer({
    oauth: { subscriptions: { zoo: {} } },
    consumers: { robot: holderOf('key') },
    api: { headers: { 'X-User': '${http_x_prefix}${caller.email}' } },
  })
  const verified = (email: string) => person({ email, email_verified: true })
  const callers = [
    as(bearer('key')),
    await person({ email: 'a@b.c' }),
    await verified('a@b.c '),
    await verified('a\r\nX: y'),
  ]
  for (const mcp of callers) expect(textOf((await mcp.call('list')).result)).toContain('Nothing was sent')
  expect(backend.requests).toEqual([])
})

test("a consumer's credential displaces the API's alternative, and is masked in answers", async () => {
  const securitySchemes = {
    admin: { type: 'apiKey', in: 'header', name: 'X-Admin' },
    team: { type: 'apiKey', in: 'query', name: 'key' },
  }
  const { as, backend } = await serveZoo({
    document: { ...SECURED, security: [{ admin: [] }, { team: [] }], components: { securitySchemes } },
    api: { credentials: { admin: 'root' } },
    consumers: { one: { ...holderOf('key'), credentials: { zoo: { team: 'the-teams-own-secret' } } } },
    reply: (response, { url }) => write(response, json({ url })),
  })
  expect(textOf((await as(bearer('key')).call('list')).result)).toContain('key=***')
  expect(backend.requests.map(({ url, headers }) => [url, headers['x-admin']])).toEqual([
    ['/birds?key=the-teams-own-secret', undefined],
  ])
})

const sign_in = { issuer: 'http://127.0.0.1:9', client_id: 'ferrule' }
const store = { secret: SECRET }
const own = (zoo: object) => ({ one: { credentials: { zoo } } })

test.each<[object, string]>([
  [{ sign_in }, 'This needs "store"'],
  [{ sign_in, store }, 'This needs "listen.public_url"'],
  [{ sign_in: { client_id: 'a', token_url: sign_in.issuer }, store }, 'Give "issuer", or all of'],
  [{ store: { secret: 'short' } }, '16 characters or more'],
  [{ consumers: { one: { groups: ['staff'] } } }, 'This needs "sign_in" or "oauth"'],
  [{ consumers: own({ tokn: 'x' }) }, 'consumers.one.credentials.zoo.tokn: The document has no such security scheme'],
  [{ consumers: own({ token: 'x' }), api: { credentials: { token: { personal: 'paste' } } } }, 'never falls back'],
  [{ api: { credentials: { token: { personal: 'sign_in' } } } }, 'This needs "sign_in"'],
  [{ api: { credentials: { token: { personal: 'pasted' } } } }, 'Expected one of: sign_in, oauth, paste'],
  [{ api: { credentials: { token: { personal: 'paste', client_id: 'a' } } } }, 'This is for "personal: oauth"'],
  [{ api: { credentials: { token: { personal: 'oauth', client_id: 'a' } } } }, 'Set "authorize_url" and "token_url"'],
  [{ api: { credentials: { 'header:Content-Length': 'x' } } }, 'not the name of a header'],
  [{ api: { headers: { 'X-User': '${caller.mail}' } } }, "A caller's variables are"],
  [{ api: { base_url: 'http://127.0.0.1:9/${caller.name}' } }, 'only in headers'],
])('a mistake in %j is named', async (setup, words) => {
  await expect(serveZoo({ document: SECURED, ...setup })).rejects.toThrow(words)
})
