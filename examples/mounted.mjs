// A Node server of your own with the gateway mounted in it:
//   node examples/mounted.mjs <document> <base URL>
import { createServer } from 'node:http'
import { createGateway } from 'ferrule-mcp'

const [openapi, base_url] = process.argv.slice(2)
const gateway = await createGateway({ apis: { zoo: { openapi, base_url } } })

const server = createServer((request, response) => {
  gateway.handler(request, response, () => response.end('Any other path is yours.\n'))
})

server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`MCP is at http://127.0.0.1:${server.address().port}/zoo/mcp`)
})

process.once('SIGTERM', async () => {
  await gateway.close()
  server.close()
})
