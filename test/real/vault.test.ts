import { expect, onTestFinished, test } from 'vitest'
import { MODES, startAgent } from './agent.ts'
import { startVault } from './servers/vault.ts'

/** The profile starts to answer only after the timeout. The log never ends, so one mode alone waits out the timeout. */
const SKIPPED = { list: ['pprof-cpu-profile'], search: ['pprof-cpu-profile', 'monitor'] }

test.each(MODES)('the versions of a secret, in %s mode', async (mode) => {
  const { url, token, stop } = await startVault()
  onTestFinished(stop)
  const { step, attempt, readEverything } = await startAgent(mode, {
    openapi: `${url}/v1/sys/internal/specs/openapi`,
    base_url: `${url}/v1`,
    headers: { 'X-Vault-Token': token },
  })
  const path = 'aviary/door'

  for (const [index, code] of ['1111', '2222'].entries()) {
    const written = await step('write a kv secret', 'kv-v2-write', {
      path,
      requestBody: { data: { code, hint: 'ask' } },
    })
    expect(written.data.data.version).toBe(index + 1)
  }

  const read = async (args = {}) => (await step('read a kv secret', 'kv-v2-read', { path, ...args })).data.data.data
  expect(await read()).toEqual({ code: '2222', hint: 'ask' })

  // The document has neither the `version` parameter nor the only media type that a patch may have.
  const refused = await attempt('read a kv secret', 'kv-v2-read', { path, version: 1, _unchecked: false })
  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining('_unchecked') })
  expect(await read({ version: 1, _unchecked: true })).toEqual({ code: '1111', hint: 'ask' })

  const patch = { path, requestBody: { data: { hint: null, keeper: 'Zoë' } } }
  expect((await attempt('patch a kv secret', 'kv-v2-patch', patch)).status).toBe(415)
  await step('patch a kv secret', 'kv-v2-patch', {
    ...patch,
    _contentType: 'application/merge-patch+json',
    _unchecked: true,
  })
  expect(await read()).toEqual({ code: '2222', keeper: 'Zoë' })

  const list = async (args: object) => (await step('list kv secrets', 'kv-v2-list', { ...args })).data.data.keys
  expect(await list({ path: 'aviary' })).toEqual(['door'])
  expect(await list({ path: '', _unchecked: true })).toEqual(['aviary/'])

  expect((await readEverything((name) => !SKIPPED[mode].includes(name) && {})).length).toBeGreaterThan(40)
})
