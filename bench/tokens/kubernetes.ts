import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { Agent, fetch } from 'undici'
import { startKubernetes } from '../../test/real/servers/kubernetes.ts'
import { type Backend, type Call, type Data, ITEMS, range } from './job.ts'

const namespace = 'aviary'
const PODS = ['list the pods in a namespace', 'listCoreV1NamespacedPod', 'returns.items.spec'] as const
const CONFIG_MAPS = 140
const MOUNTED = 130
const isOld = (index: number): boolean => index % 5 === 0 && index < 500

async function pages(call: Call, name: string, select: string): Promise<Data[]> {
  const picked: Data[] = []
  let next: string | undefined
  do {
    const answer = await call(name, { namespace, limit: 100, continue: next }, `[metadata.continue, ${select}]`)
    next = answer[0] ?? undefined
    picked.push(answer[1])
  } while (next)
  return picked.flat()
}

const ALL = `const namespace = 'aviary'
async function all(list) {
  const items = []
  let next
  do {
    const page = await list({ namespace, limit: 100, continue: next })
    items.push(...page.items)
    next = page.metadata.continue
  } while (next)
  return items
}
const pods = await all(tools.listCoreV1NamespacedPod)
`

export async function kubernetes(): Promise<Backend> {
  const { url, token, ca, stop } = await startKubernetes()
  const dispatcher = new Agent({ connect: { ca: readFileSync(ca) } })
  async function send(method: string, path: string, body?: object): Promise<Data> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'
    const headers = { authorization: `Bearer ${token}`, 'content-type': type }
    const response = await fetch(`${url}/api/v1/namespaces${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
      dispatcher,
    })
    assert.ok(response.ok, `${method} ${path}: ${response.status}`)
    return response.json()
  }
  await send('POST', '', { metadata: { name: namespace } })
  for (const index of range(CONFIG_MAPS)) {
    await send('POST', '/aviary/configmaps', { metadata: { name: `diet-${index}` }, data: { heron: 'fish' } })
  }
  for (const index of range(ITEMS)) {
    const containers = [{ name: 'feeder', image: isOld(index) ? 'feeder:1' : 'feeder:2' }]
    const volumes = [{ name: 'diet', configMap: { name: `diet-${index % MOUNTED}` } }]
    await send('POST', '/aviary/pods', { metadata: { name: `feeder-${index}` }, spec: { containers, volumes } })
  }
  const old = "items[?contains(spec.containers[].image, 'feeder:1')]"
  const isOldPod = "(pod) => pod.spec.containers.some(({ image }) => image === 'feeder:1')"

  return {
    name: 'Kubernetes',
    api: { openapi: `${url}/openapi/v2`, base_url: url, headers: { Authorization: `Bearer ${token}` }, tls: { ca } },
    stop: () => dispatcher.destroy().then(stop),
    jobs: [
      {
        label: `count ${ITEMS} pods by image`,
        lookups: [[...PODS]],
        byCalls: async (call) =>
          (await pages(call, 'listCoreV1NamespacedPod', `length(${old})`)).reduce((sum, count) => sum + count),
        script: `${ALL}return pods.filter(${isOldPod}).length`,
        check: (count) => assert.equal(count, 100),
      },
      {
        label: 'join config maps to pods',
        lookups: [[...PODS], ['list the config maps in a namespace', 'listCoreV1NamespacedConfigMap']],
        async byCalls(call) {
          const used = await pages(call, 'listCoreV1NamespacedPod', 'items[].spec.volumes[].configMap.name')
          const names = await pages(call, 'listCoreV1NamespacedConfigMap', 'items[].metadata.name')
          return names.filter((name) => !used.includes(name))
        },
        script: `${ALL}const used = new Set(pods.flatMap((pod) => pod.spec.volumes ?? []).map((volume) => volume.configMap?.name))
return (await all(tools.listCoreV1NamespacedConfigMap)).map((map) => map.metadata.name).filter((name) => !used.has(name))`,
        check: (names) =>
          assert.deepEqual(
            names,
            range(CONFIG_MAPS - MOUNTED).map((index) => `diet-${MOUNTED + index}`),
          ),
      },
      {
        label: 'label 100 old pods',
        lookups: [[...PODS], ['patch a pod', 'patchCoreV1NamespacedPod']],
        async byCalls(call) {
          const names = await pages(call, 'listCoreV1NamespacedPod', `${old}.metadata.name`)
          const requestBody = { metadata: { labels: { outdated: 'yes' } } }
          for (const name of names) await call('patchCoreV1NamespacedPod', { namespace, name, requestBody }, 'kind')
          return names.length
        },
        script: `${ALL}const old = pods.filter(${isOldPod})
const requestBody = { metadata: { labels: { outdated: 'yes' } } }
await Promise.all(old.map((pod) => tools.patchCoreV1NamespacedPod({ namespace, name: pod.metadata.name, requestBody })))
return old.length`,
        async check(count) {
          const { items } = await send('GET', '/aviary/pods?labelSelector=outdated')
          assert.deepEqual([count, items.length], [100, 100])
          for (const { metadata } of items)
            await send('PATCH', `/aviary/pods/${metadata.name}`, { metadata: { labels: null } })
        },
      },
    ],
  }
}
