import { startBackend } from '../support/backend.ts'
import { clientOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { bearer, QUIET, startGateway } from '../support/gateway.ts'
import { documentOf } from '../support/openapi.ts'

/** A document with one read of each name. */
export const offering = (...names: string[]) =>
  documentOf(Object.fromEntries(names.map((operationId) => [`GET /${operationId}`, { operationId }])))

interface Edit {
  api?: object
  [key: string]: unknown
}

/** A document and a config in a folder. `configure` writes the config anew. */
export async function writeSite(first: Edit = {}) {
  const files = scratch()
  const backend = await startBackend()
  files.write('zoo.json', offering('list'))
  const configure = ({ api, ...rest }: Edit = {}) =>
    files.write('ferrule.yaml', {
      ...QUIET,
      apis: { zoo: { openapi: 'zoo.json', base_url: backend.url, ...api } },
      ...rest,
    })
  return { ...files, backend, configure, config: configure(first) }
}

export async function serveSite(site: Awaited<ReturnType<typeof writeSite>>) {
  const { gateway, origin } = await startGateway(site.config)
  const url = `${origin}/zoo/mcp`
  const statusAs = async (key: string) => (await clientOf(url, bearer(key)).call('list')).status
  return { ...site, gateway, url, mcp: clientOf(url), statusAs }
}

export const serveEditable = async (first?: Edit) => serveSite(await writeSite(first))
