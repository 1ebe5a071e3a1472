import { createHash } from 'node:crypto'
import { onTestFinished } from 'vitest'
import { createGateway, type GatewayConfig } from '../../src/index.ts'
import { type Reply, startBackend } from './backend.ts'
import { clientOf } from './client.ts'
import { scratch } from './files.ts'
import { documentOf, ZOO } from './openapi.ts'

/** What every gateway in a test starts from. */
export const QUIET = { listen: { port: 0 }, log_level: 'silent' } as const

/** A gateway in this process, listening until the test ends. */
export async function startGateway(config: GatewayConfig | string) {
  const gateway = await createGateway(
    typeof config === 'string' ? config : { ...QUIET, ...config, listen: { ...QUIET.listen, ...config.listen } },
  )
  onTestFinished(() => gateway.close())
  return { gateway, origin: await gateway.listen() }
}

export interface Setup extends Partial<Omit<GatewayConfig, 'apis'>> {
  /** A JSON value, or the text of a YAML file. */
  document?: object | string
  api?: Partial<GatewayConfig['apis'][string]>
  server?: NonNullable<GatewayConfig['servers']>[string]
  reply?: Reply
}

/** One API and one server, both named `zoo`, in front of a recording backend. */
export async function serveZoo({ document = ZOO, api, server = {}, reply, ...config }: Setup = {}) {
  const files = scratch()
  const openapi = files.write(typeof document === 'string' ? 'zoo.yaml' : 'zoo.json', document)
  const backend = await startBackend(reply)
  const apis = { zoo: { openapi, base_url: backend.url, ...api } }
  const { gateway, origin } = await startGateway({ apis, servers: { zoo: server }, ...config })
  const url = `${origin}/zoo/mcp`
  const as = (headers: Record<string, string>) => clientOf(url, headers)
  return { gateway, origin, url, backend, files, openapi, mcp: as({}), as }
}

/** Calls one operation through a gateway, and gives its tool, the answer, and the request that arrived. */
export async function callOnce(
  route: string,
  operation: object,
  args: object | string = {},
  setup: Setup & { root?: object } = {},
) {
  const { root, ...rest } = setup
  const document = documentOf({ [route]: { operationId: 'probe', ...operation } }, root)
  const { mcp, backend } = await serveZoo({ document, ...rest })
  const [tool] = await mcp.list()
  const answer = await mcp.call(tool.name, args)
  return { ...answer, tool, mcp, backend, sent: backend.requests[0] }
}

/** A consumer's config for a key. */
export function holderOf(key: string, subscriptions: Record<string, object> = { zoo: {} }) {
  return { keys: [`sha256:${createHash('sha256').update(key).digest('hex')}`], subscriptions }
}

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` })
