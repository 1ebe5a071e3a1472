import { expect, test } from 'vitest'
import { compareConfigs } from '../../src/config/openings.ts'
import { objectSource } from '../../src/config/source.ts'

const issuer = 'https://login.example.com'
const server = (zoo: object) => ({ servers: { zoo } })
const api = (zoo: object) => ({ apis: { zoo: { openapi: 'zoo.json', ...zoo } } })
const team = (rest: object) => ({ oauth: { issuer }, consumers: { team: rest } })
const subscribed = (zoo: object) => team({ subscriptions: { zoo } })
const signIn = {
  listen: { public_url: 'https://mcp.example.com' },
  store: { secret: 'a-secret-of-some-length' },
  sign_in: { issuer, client_id: 'ferrule', client_secret: 'secret' },
}

const configOf = (edit: object) => objectSource({ ...api({}), ...edit }).load()

test.each<[string, object, object]>([
  ['servers.zoo.rules loses 1 entry', server({ rules: [{ tools: ['wipe'], deny: 'No.' }] }), server({})],
  ['servers.zoo.public becomes true', { consumers: {} }, { consumers: {}, ...server({ public: true }) }],
  ['servers.zoo.code becomes read', server({}), server({ code: 'read' })],
  ['servers.zoo.code becomes write', server({ code: 'read' }), server({ code: 'write' })],
  ['servers.zoo.apis.zoo.include is removed', server({ apis: { zoo: { include: ['a'] } } }), server({})],
  ['consumers.team.groups gains all', team({ groups: ['ops'] }), team({ groups: ['ops', 'all'] })],
  ['zoo.read_only becomes false', subscribed({ read_only: true }), subscribed({})],
  ['zoo.rate_limit is raised', subscribed({ rate_limit: '9/hour' }), subscribed({ rate_limit: '2/minute' })],
  ['access control is removed', signIn, {}],
  ['audit is removed', { audit: { path: 'audit' } }, {}],
  ['apis.zoo.base_url is removed', api({ base_url: 'https://staging.example.com' }), {}],
  ['apis.zoo.headers.x-tenant is removed', api({ headers: { 'X-Tenant': 'ours' } }), {}],
])('"%s" is an opening, and the reverse edit is none', async (words, tight, loose) => {
  const [before, after] = [await configOf(tight), await configOf(loose)]
  const [opened, closed] = [await compareConfigs(before, after), await compareConfigs(after, before)]
  expect([opened.openings[0], closed.openings]).toEqual([expect.stringContaining(words), []])
  expect((await compareConfigs(before, opened.narrowed)).openings).toEqual([])
})
