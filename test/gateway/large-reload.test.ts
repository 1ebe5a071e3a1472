import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { dump } from 'js-yaml'
import { expect, test } from 'vitest'
import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { documentOf, named, takes, text } from '../support/openapi.ts'
import { start } from '../support/process.ts'

function large(operationId: string) {
  const schemas = JSON.parse('{"__proto__":{"type":"object","properties":{"größe":{"enum":[1,null]}}}}')
  const components = { schemas: { ...schemas, Padding: { ...text, description: 'word '.repeat(200_000) } } }
  return documentOf({ 'POST /birds': { operationId, ...takes(named('__proto__')) } }, { components })
}

test.each([
  ['zoo.json', JSON.stringify],
  ['zoo.yaml', dump],
])('a large %s is read at a reload as it is at the start', async (name, print) => {
  const { folder, write } = scratch()
  const replace = (content: string) => renameSync(write('next', content), join(folder, name))
  const gateway = await start(['serve', write(name, print(large('add'))), '--base-url', (await startBackend()).url])
  const mcp = clientOf(gateway.url)
  const [before] = await mcp.list()
  expect(before.inputSchema.properties.requestBody.properties).toHaveProperty('größe')

  replace(print(large('adopt')))
  await gateway.waitFor(/Reloaded|reload failed/)
  expect(await mcp.list()).toEqual([{ ...before, name: 'adopt' }])

  replace(`${print(large('broken'))}\n}`)
  await gateway.waitFor(new RegExp(`${name}:\\d+: Not valid`))
  expect(await mcp.names()).toEqual(['adopt'])
})
