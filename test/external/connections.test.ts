import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { connect } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import type { TLSSocket } from 'node:tls'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { json, listen, startBackend } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { serveZoo } from '../support/gateway.ts'
import { ZOO } from '../support/openapi.ts'

afterEach(() => void vi.unstubAllEnvs())

/** A backend with a certificate from a new CA. It answers with the name in the client's, and serves the document. */
async function startTlsBackend() {
  const { folder, write } = scratch()
  const openssl = (line: string) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'ignore' })
  const request = 'req -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes'
  write('names', 'subjectAltName=IP:127.0.0.1')
  openssl(`${request} -x509 -subj /CN=ca -keyout ca.key -out ca.pem`)
  for (const name of ['server', 'client']) {
    openssl(`${request} -subj /CN=${name} -keyout ${name}.key -out request`)
    openssl(`x509 -req -in request -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out ${name}.pem`)
  }
  const path = (name: string) => join(folder, name)
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((name) => readFileSync(path(name)))
  const server = createServer({ ca, cert, key, requestCert: true, rejectUnauthorized: false }, (request, response) => {
    const socket = request.socket as TLSSocket
    const client = socket.authorized ? socket.getPeerCertificate().subject.CN : 'nobody'
    response.end(request.url === '/zoo.json' ? JSON.stringify(ZOO) : client)
  })
  const { port } = await listen(server)
  const tls = { ca: path('ca.pem'), cert: path('client.pem'), key: path('client.key') }
  return { url: `https://127.0.0.1:${port}`, port, tls, path }
}

const resultOf = async (api: object) => (await (await serveZoo({ api })).mcp.call('list')).result

describe('tls', () => {
  test('a private CA is trusted only where it is configured, for the document too', async () => {
    const { url, tls } = await startTlsBackend()
    const trusting = await resultOf({ openapi: `${url}/zoo.json`, base_url: url, tls: { ca: tls.ca } })
    expect(envelopeOf(trusting).data).toBe('nobody')
    expect(textOf(await resultOf({ base_url: url }))).toMatch(/could not be reached \(\w*(CERT|SIGNATURE)\w*\)/)
  })

  test('a client certificate is presented, and must match its key', async () => {
    const { url, tls, path } = await startTlsBackend()
    expect(envelopeOf(await resultOf({ base_url: url, tls })).data).toBe('client')
    await expect(resultOf({ tls: { ...tls, key: path('server.key') } })).rejects.toThrow('must belong together')
  })
})

describe('proxy variables', () => {
  function setProxies(variables: Record<string, string>) {
    for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
      for (const spelt of [name, name.toUpperCase()]) vi.stubEnv(spelt, variables[spelt])
    }
  }

  test.each([
    ['HTTP_PROXY', 'http://', undefined],
    ['http_proxy', '', undefined],
    ['HTTP_PROXY', 'http://ana:p%40ss@', `Basic ${btoa('ana:p@ss')}`],
  ])('%s=%shost:port carries plain requests', async (variable, prefix, login) => {
    const proxy = await startBackend(json({ via: 'proxy' }))
    setProxies({ [variable]: `${prefix}127.0.0.1:${proxy.port}` })
    const { mcp, backend } = await serveZoo()
    expect(envelopeOf((await mcp.call('list')).result).data).toEqual({ via: 'proxy' })
    const [{ url, headers }] = proxy.requests
    expect([url, headers['proxy-authorization']]).toEqual([`${backend.url}/birds`, login])
  })

  test('NO_PROXY goes round it', async () => {
    const proxy = await startBackend()
    setProxies({ HTTP_PROXY: proxy.url, NO_PROXY: 'other.localhost,127.0.0.1' })
    const { mcp, backend } = await serveZoo()
    await mcp.call('list')
    expect([proxy.requests.length, backend.requests.length]).toEqual([0, 1])
  })

  test("a proxy's refusal ends the call at once", async () => {
    const proxy = await startBackend({ status: 407 })
    setProxies({ HTTP_PROXY: proxy.url })
    const result = await resultOf({ timeout: '10s' })
    expect([result.isError, textOf(result)]).toEqual([true, expect.not.stringContaining('timeout')])
  })

  test("HTTPS_PROXY tunnels, with the API's own certificates", async () => {
    const { url, port, tls } = await startTlsBackend()
    const proxy = await startBackend()
    const tunnels: unknown[] = []
    proxy.server.on('connect', (request, socket) => {
      tunnels.push(request.url)
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      pipeline(socket, connect(port, '127.0.0.1'), socket, () => {})
    })
    setProxies({ HTTPS_PROXY: proxy.url })
    expect([envelopeOf(await resultOf({ base_url: url, tls })).data, tunnels]).toEqual([
      'client',
      [`127.0.0.1:${port}`],
    ])
  })
})
