import { appendFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { json, startBackend } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { startGateway } from '../support/gateway.ts'
import { documentOf, param, ZOO } from '../support/openapi.ts'
import { run } from '../support/process.ts'

test.each([
  ['parts/page.json', 'elsewhere', true],
  ['../page.json', '.', true],
  ['../page.json', 'elsewhere', false],
  ['../api-private/page.json', 'elsewhere', false],
  ['link.json', 'elsewhere', false],
  ['URL/page.json', '.', false],
])('a local document that refers to %s, from the folder %s, is followed: %s', async (target, cwd, isFollowed) => {
  const { write, folder } = scratch()
  const page = param('query page')
  const publisher = await startBackend(json(page))
  for (const place of ['.', 'api/parts', 'api-private', 'elsewhere']) write(`${place}/page.json`, page)
  symlinkSync('../page.json', join(folder, 'api/link.json'))
  const parameters = [{ $ref: target.replace('URL', publisher.url) }]
  const document = write('api/zoo.json', documentOf({ 'GET /birds': { parameters } }))
  const { code, stdout } = await run(['check', document], { cwd: join(folder, cwd) })
  expect([code, stdout.includes('may refer only to files under')]).toEqual(isFollowed ? [0, false] : [1, true])
  expect(publisher.requests).toEqual([])
})

test('a document that grows while it is read is refused, though what was read is valid', async () => {
  const openapi = scratch().write('zoo.json', ZOO)
  let writing = setImmediate(function append() {
    appendFileSync(openapi, ' ')
    writing = setImmediate(append)
  })
  onTestFinished(() => clearImmediate(writing))
  const starting = startGateway({ apis: { zoo: { openapi, base_url: (await startBackend()).url } } })
  await expect(starting).rejects.toThrow('It was being written while it was read.')
})
