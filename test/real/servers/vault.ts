import { randomUUID } from 'node:crypto'
import { freePorts, Service } from './service.ts'

/** The `vault` on PATH, unsealed and in memory, with a versioned key-value store at `secret/`. */
export async function startVault() {
  const service = new Service()
  const [port] = await freePorts(1)
  const url = `http://127.0.0.1:${port}`
  const token = randomUUID()
  // Its cluster listener would take the next port, which may be in use.
  const config = service.write('vault.hcl', 'disable_clustering = true')
  service.spawn(
    'vault',
    [
      'server',
      '-dev',
      '-dev-no-store-token',
      `-dev-root-token-id=${token}`,
      `-dev-listen-address=127.0.0.1:${port}`,
      `-config=${config}`,
    ],
    { CHECKPOINT_DISABLE: '1' },
  )
  await service.waitUntilReady(() => fetch(`${url}/v1/secret/config`, { headers: { 'x-vault-token': token } }))
  return { url, token, stop: service.stop }
}
