import { freePort, startServer } from '../support/child.ts'
import { scratchFile } from '../support/scratch.ts'
import { httpClient } from './clients.ts'
import type { Subject } from './load.ts'
import { ferruleCommand, SHOP } from './subjects.ts'

/** The audit, and a condition that is evaluated on every call and denies none. */
export const RULE_AND_AUDIT = {
  audit: { path: './audit' },
  servers: { shop: { rules: [{ tools: ['*'], when: 'args.id < 0', deny: true }] } },
}

export const ferruleWithRules: Subject = async (backendUrl) => {
  const config = { ...RULE_AND_AUDIT, apis: { shop: { openapi: SHOP, base_url: backendUrl } } }
  const endpoint = { port: await freePort(), path: '/shop/mcp' }
  const configPath = scratchFile('ferrule.yaml', JSON.stringify(config))
  const command = ferruleCommand('serve', '--config', configPath, '--port', `${endpoint.port}`)
  return httpClient(await startServer(command, endpoint.port), endpoint)
}
