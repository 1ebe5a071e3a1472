import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { MODES, startAgent } from './agent.ts'
import { type Kubernetes, startKubernetes } from './servers/kubernetes.ts'

let cluster: Kubernetes
beforeAll(async () => {
  cluster = await startKubernetes()
})
afterAll(() => cluster?.stop())

type Agent = Awaited<ReturnType<typeof startAgent>>

const namespace = 'default'
const endWatches = (name: string) => (name.startsWith('watch') ? { timeoutSeconds: 1 } : {})

async function workOnConfigMap({ step, attempt }: Agent) {
  const at = { namespace, name: 'feeding' }
  const metadata = { name: 'feeding', labels: { zone: 'aviary' } }
  const created = await step('create a config map', 'createCoreV1NamespacedConfigMap', {
    namespace,
    requestBody: { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { heron: 'fish', kite: 'mice' } },
  })
  const { resourceVersion } = created.data.metadata

  const patch = async (requestBody: object) =>
    (await step('patch a config map', 'patchCoreV1NamespacedConfigMap', { ...at, requestBody })).data.data
  expect(await patch({ data: { egret: 'frogs', kite: null } })).toEqual({ heron: 'fish', egret: 'frogs' })
  expect(await patch([{ op: 'replace', path: '/data/heron', value: 'eels' }])).toEqual({
    heron: 'eels',
    egret: 'frogs',
  })

  const list = (args: object) => step('list config maps', 'listCoreV1NamespacedConfigMap', { namespace, ...args })
  expect((await list({ labelSelector: 'zone=aviary' })).data.items).toMatchObject([{ metadata }])
  expect((await list({ labelSelector: 'zone in (pond, fen)' })).data.items).toEqual([])

  const watched = await list({ labelSelector: 'zone=aviary', watch: true, resourceVersion, timeoutSeconds: 1 })
  expect(watched.text).toMatch(/MODIFIED.*fish.*MODIFIED.*eels/s)

  await step('delete a config map', 'deleteCoreV1NamespacedConfigMap', at)
  const gone = await attempt('read a config map', 'readCoreV1NamespacedConfigMap', at)
  expect(gone).toMatchObject({ isError: true, status: 404, data: { reason: 'NotFound' } })
}

async function workOnDeployment({ step, attempt }: Agent) {
  const at = { namespace, name: 'feeder' }
  const labels = { app: 'feeder' }
  const spec = {
    replicas: 1,
    selector: { matchLabels: labels },
    strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: '25%' } },
    template: { metadata: { labels }, spec: { containers: [{ name: 'feeder', image: 'feeder:1' }] } },
  }
  await step('create a deployment', 'createAppsV1NamespacedDeployment', {
    namespace,
    requestBody: { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'feeder' }, spec },
  })

  const read = async () => (await step('read a deployment', 'readAppsV1NamespacedDeployment', at)).data
  const deployment = await read()
  expect(deployment.spec).toMatchObject(spec)
  await step('replace a deployment', 'replaceAppsV1NamespacedDeployment', { ...at, requestBody: deployment })
  expect((await read()).spec).toEqual(deployment.spec)

  const scale = { ...at, requestBody: { spec: { replicas: 3 } } }
  await step('scale a deployment', 'patchAppsV1NamespacedDeploymentScale', scale)
  expect((await read()).spec.replicas).toBe(3)

  // A plain merge patch would replace the list of containers, so the agent has to choose.
  const requestBody = { spec: { template: { spec: { containers: [{ name: 'camera', image: 'camera:1' }] } } } }
  const patch = ['patch a deployment', 'patchAppsV1NamespacedDeployment'] as const
  const unchosen = await attempt(...patch, { ...at, requestBody })
  expect(unchosen).toMatchObject({ isError: true, text: expect.stringContaining('_contentType') })
  await step(...patch, { ...at, requestBody, _contentType: 'application/strategic-merge-patch+json' })
  expect((await read()).spec.template.spec.containers).toMatchObject([{ name: 'camera' }, { name: 'feeder' }])

  const watched = await step('watch deployments', 'watchAppsV1NamespacedDeploymentList', {
    namespace,
    resourceVersion: deployment.metadata.resourceVersion,
    timeoutSeconds: 1,
  })
  expect(watched.text).toMatch(/MODIFIED.*MODIFIED.*camera/s)

  await step('delete a deployment', 'deleteAppsV1NamespacedDeployment', at)
  expect((await attempt('read a deployment', 'readAppsV1NamespacedDeployment', at)).status).toBe(404)
}

const agentFor = (mode: (typeof MODES)[number], document: string) =>
  startAgent(mode, {
    openapi: cluster.url + document,
    base_url: cluster.url,
    headers: { Authorization: `Bearer ${cluster.token}` },
    tls: { ca: cluster.ca },
  })

describe.each(MODES)('in %s mode', (mode) => {
  test('a ConfigMap and a Deployment, by the Swagger 2.0 document', async () => {
    const agent = await agentFor(mode, '/openapi/v2')
    await workOnConfigMap(agent)
    await workOnDeployment(agent)
    expect((await agent.readEverything(endWatches)).length).toBeGreaterThan(140)
  })

  test('a Deployment, by the OpenAPI 3.0 document', async () => {
    const agent = await agentFor(mode, '/openapi/v3/apis/apps/v1')
    await workOnDeployment(agent)
    expect((await agent.readEverything(endWatches)).length).toBeGreaterThan(10)
  })
})

test('a watch with no end gives its events at the timeout', async () => {
  const { step } = await agentFor('list', '/openapi/v3/api/v1')
  const create = (name: string) =>
    step('create a config map', 'createCoreV1NamespacedConfigMap', { namespace, requestBody: { metadata: { name } } })
  const { resourceVersion } = (await create('first')).data.metadata
  await create('second')
  const watch = { namespace, watch: true, resourceVersion }
  expect((await step('list config maps', 'listCoreV1NamespacedConfigMap', watch)).text).toMatch(/ADDED.*second/)
})
