import { generateKeyPairSync, randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Agent, fetch } from 'undici'
import { freePorts, Service } from './service.ts'

export interface Kubernetes {
  url: string
  /** A cluster administrator's bearer token. */
  token: string
  /** The path of the server's self-signed certificate. */
  ca: string
  stop(): Promise<void>
}

/** The `kube-apiserver` and `etcd` on PATH, on loopback. With no nodes or controllers, it stores objects and runs none. */
export async function startKubernetes(): Promise<Kubernetes> {
  const service = new Service()
  const [port, etcdPort, peerPort] = await freePorts(3)
  const url = `https://127.0.0.1:${port}`
  const etcd = `http://127.0.0.1:${etcdPort}`
  const peer = `http://127.0.0.1:${peerPort}`
  const token = randomUUID()
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const key = service.write('accounts.key', `${privateKey.export({ type: 'sec1', format: 'pem' })}`)
  const ca = join(service.folder, 'apiserver.crt')

  service.spawn('etcd', [
    `--listen-client-urls=${etcd}`,
    `--advertise-client-urls=${etcd}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ])
  await service.waitUntilReady(() => fetch(`${etcd}/health`))

  service.spawn('kube-apiserver', [
    `--etcd-servers=${etcd}`,
    `--secure-port=${port}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--cert-dir=${service.folder}`,
    `--token-auth-file=${service.write('tokens.csv', `${token},keeper,1,system:masters\n`)}`,
    `--service-account-issuer=${url}`,
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    '--disable-admission-plugins=ServiceAccount',
  ])
  const get = async (path: string): Promise<{ ok: boolean }> =>
    fetch(url + path, {
      headers: { authorization: `Bearer ${token}` },
      dispatcher: new Agent({ connect: { ca: readFileSync(ca) }, pipelining: 0 }),
    })
  await service.waitUntilReady(() => get('/readyz'))
  await service.waitUntilReady(() => get('/api/v1/namespaces/default'))
  return { url, token, ca, stop: service.stop }
}
