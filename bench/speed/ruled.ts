import { freePort, startServer } from '../support/child.ts'
import { scratchFile } from '../support/scratch.ts'
import { httpClient } from './clients.ts'
import type { Subject } from './load.ts'
import { ferruleCommand, SHOP } from './subjects.ts'

/** Ferrule with the audit on, and a condition that is evaluated on every call and denies none. */
export const ferruleWithRules: Subject = async (backendUrl) => {
  const config = {
    audit: { path: './audit' },
    apis: { shop: { openapi: SHOP, base_url: backendUrl } },
    servers: { shop: { rules: [{ tools: ['*'], when: 'args.id < 0', deny: true }] } },
  }
  const endpoint = { port: await freePort(), path: '/shop/mcp' }
  const configPath = scratchFile('ferrule.yaml', JSON.stringify(config))
  const command = ferruleCommand('serve', '--config', configPath, '--port', `${endpoint.port}`)
  return httpClient(await startServer(command, endpoint.port), endpoint)
}
