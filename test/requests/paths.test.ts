import { describe, expect, test } from 'vitest'
import { startBackend } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { callOnce, serveZoo } from '../support/gateway.ts'
import { documentOf, param } from '../support/openapi.ts'
import { refusalOf, sentBy } from './support.ts'

const variablesOf = (path: string, how = {}) => ({
  parameters: [...new Set(path.match(/(?<=\{)\w+/g))].map((name) => param(`path ${name}`, {}, how)),
})

test.each([
  ['/', {}, '/'],
  ['/birds/', {}, '/birds/'],
  ['/größe 1/a:b', {}, '/gr%C3%B6%C3%9Fe%201/a:b'],
  ['/{a}.{b}/{a}', { a: 'x', b: 'y' }, '/x.y/x'],
  ['/{a}/{b}', { a: '{b}', b: '...' }, '/%7Bb%7D/...'],
  ["/birds('{a}')", { a: "')" }, "/birds('%27%29')"],
  ['/files/{a}', { a: '../b' }, '/files/..%2Fb'],
  ['/files/{a+}', { a: 'b c/d' }, '/files/b%20c/d'],
  ['/birds?kind={a}#list', { a: 'b&c' }, '/birds?kind=b%26c'],
  ['/*', {}, '/'],
  ['/files/*', { path: null }, '/files'],
  ['/files/*', { path: '/a b/c?d#e/%2e%2e' }, '/files/a%20b/c%3Fd%23e/%252e%252e'],
  ['/{a}/*', { a: 'x', path: 'y/z' }, '/x/y/z'],
])('%s with %j is sent as %s', async (path, args, url) => {
  expect((await sentBy(`GET ${path}`, variablesOf(path), args)).url).toBe(url)
})

test.each([
  ...['', '.', '..', [], ['..'], null].map((a) => ['/x/{a}/y', {}, { a }, 'a'] as const),
  ['/x/{a}{b}', {}, { a: '.', b: '.' }, 'a and b'],
  ['/x/{a}.json', {}, { a: '' }, 'a'],
  ['/x/{a}', { style: 'label' }, { a: '.' }, 'a'],
  ['/x/{a}', { style: 'label' }, { a: '' }, 'a'],
  ...['b/../c', '%2E%2e', '..;b', 'b//c'].map((a) => ['/x/{a}', { allowReserved: true }, { a }, 'a'] as const),
  ['/x/{a+}', {}, { a: 'b/..' }, 'a'],
  ...['..', 'a/./b', 'a//b', '//a', 'a/', 'a\\..\\b'].map((path) => ['/x/*', {}, { path }, 'path'] as const),
])('%s with %j refuses %j', async (path, how, args, name) => {
  expect(await refusalOf(`DELETE ${path}`, variablesOf(path, how), args)).toMatch(new RegExp(`^${name} must not`))
})

test.each(['/v1', '/v1/'])("the base URL's path %s is kept", async (base) => {
  const { url, requests } = await startBackend()
  await callOnce('GET /birds', {}, {}, { api: { base_url: url + base } })
  expect(requests[0]?.url).toBe('/v1/birds')
})

describe('the route guard', () => {
  /** Whether the first route, called with these arguments, reaches the backend while the second is in the document. */
  async function reaches(own: string, other: string, args: object, isExcluded: boolean) {
    const document = documentOf({
      [own]: { operationId: 'own', ...variablesOf(own) },
      [other]: { operationId: 'other', ...variablesOf(other) },
    })
    const { mcp, backend } = await serveZoo({
      document,
      server: { apis: { zoo: isExcluded ? { exclude: ['other'] } : {} } },
    })
    const { result } = await mcp.call('own', args)
    if (backend.requests.length === 0) expect(textOf(result)).toMatch(/path .* another operation/)
    return backend.requests.length > 0
  }

  test.each([
    ['GET /*', 'GET /admin', 'admin', false],
    ['GET /*', 'DELETE /admin/', '/ADMIN', false],
    ['GET /*', 'GET /admin', 'admin;v=1', false],
    ['GET /*', 'GET /admin/{id}', 'admin\\7', false],
    ['GET /*', 'GET /a b/{id}.json', 'a b/7.json', false],
    ['GET /*', 'GET /admin/*', 'admin/a/b', false],
    ['GET /*', 'GET /admin/{key+}', 'admin/a/b', false],
    ['GET /*', 'GET /files/{key+}/acl', 'files/a/b/acl', false],
    ['GET /*', 'GET /files/{key+}/acl', 'files/a/b/c', true],
    ['GET /files/*', 'GET /files', undefined, false],
    ['GET /files/*', 'GET /{kind}/secret', 'secret', false],
    ['GET /*', 'GET /admin', 'administer', true],
    ['GET /*', 'GET /admin', 'admin/a', true],
    ['GET /*', 'GET /{id}.json', '7.xml', true],
    ['GET /*', 'POST /*', 'a', true],
    ['GET /files/*', 'GET /*', 'a', true],
  ])('%s beside %s, with the path %s, is sent: %s', async (own, other, path, isSent) => {
    const outcomes = [await reaches(own, other, { path }, true), await reaches(own, other, { path }, false)]
    expect(outcomes).toEqual([isSent, isSent])
  })

  test.each([
    ['GET /users/{a}', 'GET /users/export', 'export', false],
    ['GET /users/{a}', 'GET /users/{b}/keys', '7/keys', false],
    ['GET /users/{a}', 'GET /admin', '../admin', false],
    ['GET /users/{a}', 'GET /users/export', './export', false],
    ['GET /files/{a+}/meta', 'GET /files/{b}/private/meta', '7/private', false],
    ['GET /files/{a+}', 'GET /files/{b+}/acl', 'x/y/acl', false],
    ['GET /users/{a}', 'GET /users/export', '7', true],
    ['GET /users/{a}', 'POST /users/export', 'export', true],
    ['GET /users/{a}/keys', 'GET /{b}/{c}/keys', '7', true],
  ])('%s with %s excluded, and the value %s, is sent: %s', async (own, other, a, isSent) => {
    const outcomes = [await reaches(own, other, { a }, true), await reaches(own, other, { a }, false)]
    expect(outcomes).toEqual([isSent, true])
  })
})
