import { dump } from 'js-yaml'
import { expect, test } from 'vitest'
import { serveZoo } from '../support/gateway.ts'
import { documentOf, named, takes, text } from '../support/openapi.ts'

function large(operationId: string) {
  const schemas = JSON.parse('{"__proto__":{"type":"object","properties":{"größe":{"enum":[1,null]}}}}')
  const components = { schemas: { ...schemas, Padding: { ...text, description: 'word '.repeat(200_000) } } }
  return documentOf({ 'POST /birds': { operationId, ...takes(named('__proto__')) } }, { components })
}

test.each([
  ['zoo.json', JSON.stringify],
  ['zoo.yaml', dump],
])('a large %s is read at a reload as it is at the start', async (name, print) => {
  const { gateway, files, mcp } = await serveZoo({ document: name === 'zoo.json' ? large('add') : dump(large('add')) })
  const [before] = await mcp.list()
  expect(before.inputSchema.properties.requestBody.properties).toHaveProperty('größe')

  files.write(name, print(large('adopt')))
  await gateway.reload()
  expect(await mcp.list()).toEqual([{ ...before, name: 'adopt' }])

  files.write(name, `${print(large('broken'))}\n}`)
  await expect(gateway.reload()).rejects.toThrow(new RegExp(`${name}:\\d+: Not valid`))
  expect(await mcp.names()).toEqual(['adopt'])
})
