import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { connect, createServer as createTcpServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import type { TLSSocket } from 'node:tls'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { json, listen, startBackend } from '../support/backend.ts'
import { envelopeOf, textOf } from '../support/client.ts'
import { scratch } from '../support/files.ts'
import { serveZoo } from '../support/gateway.ts'
import { ZOO } from '../support/openapi.ts'
import { run } from '../support/process.ts'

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

  test('NODE_EXTRA_CA_CERTS holds beside a private CA', async () => {
    const [backend, other] = [await startTlsBackend(), await startTlsBackend()]
    const zoo = { openapi: `${backend.url}/zoo.json`, base_url: backend.url, tls: { ca: other.tls.ca } }
    const config = scratch().write('ferrule.yaml', { apis: { zoo } })
    const { stdout } = await run(['call', '--config', config, 'list'], { env: { NODE_EXTRA_CA_CERTS: backend.tls.ca } })
    expect(stdout).toContain('nobody')
  })

  test('a client certificate is presented, and must match its key', async () => {
    const { url, tls, path } = await startTlsBackend()
    expect(envelopeOf(await resultOf({ base_url: url, tls })).data).toBe('client')
    await expect(resultOf({ tls: { ...tls, key: path('server.key') } })).rejects.toThrow('must belong together')
  })
})

/** A SOCKS5 proxy that wants a login. It takes every request to one port on loopback, and keeps what it was told. */
async function startSocksProxy(port: number) {
  const told: string[] = []
  async function serve(socket: Socket) {
    const next = async () => (await once(socket, 'data'))[0] as Buffer
    await next()
    socket.write(Buffer.from([5, 2]))
    told.push(`${await next()}`)
    socket.write(Buffer.from([1, 0]))
    told.push(`${await next()}`)
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => {})
  }
  return { told, ...(await listen(createTcpServer(serve))) }
}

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

  test.each([
    ['other.localhost,127.0.0.1', '127.0.0.1', 0],
    ['10.0.0.0/8, 127.0.0.0/8', '127.0.0.1', 0],
    ['127.0.1.0/24,::1,fd00::/8,127.0.0.0/99,/', '127.0.0.1', 1],
    ['other.localhost *', '127.0.0.1', 0],
    ['127.0.0.1:PORT', '127.0.0.1', 0],
    ['127.0.0.1:1,0.0.1', '127.0.0.1', 1],
    ['.LOCALHOST', 'localhost', 0],
    ['host', 'localhost', 1],
    ['[::1]', '[::1]', 0],
    ['::/64', '[::1]', 0],
  ])('with NO_PROXY=%s, a call to %s makes %i requests to the proxy', async (list, host, count) => {
    const [proxy, { port }] = [await startBackend(), await startBackend()]
    setProxies({ HTTP_PROXY: proxy.url, NO_PROXY: list.replace('PORT', `${port}`) })
    await resultOf({ base_url: `http://${host}:${port}` })
    expect(proxy.requests).toHaveLength(count)
  })

  test("a proxy's refusal ends the call at once", async () => {
    const proxy = await startBackend({ status: 407 })
    setProxies({ HTTP_PROXY: proxy.url })
    const result = await resultOf({ timeout: '10s' })
    expect([result.isError, textOf(result)]).toEqual([true, expect.not.stringContaining('timeout')])
  })

  test('HTTP_PROXY leaves https alone', async () => {
    const { url, tls } = await startTlsBackend()
    setProxies({ HTTP_PROXY: (await startBackend()).url })
    expect(envelopeOf(await resultOf({ base_url: url, tls })).data).toBe('client')
  })

  test.each(['socks5', 'socks5h'])('a %s proxy carries http and https, and resolves names', async (scheme) => {
    const [plain, secure] = [await startBackend(), await startTlsBackend()]
    const [first, second] = [await startSocksProxy(plain.port), await startSocksProxy(secure.port)]
    const urlOf = ({ port }: { port: number }) => `${scheme}://ana:p%40ss@127.0.0.1:${port}`
    setProxies({ http_proxy: urlOf(first), https_proxy: urlOf(second) })
    expect(envelopeOf(await resultOf({ base_url: 'http://zoo.localhost' })).data).toEqual({ ok: true })
    expect(first.told).toEqual([expect.stringContaining('p@ss'), expect.stringContaining('zoo.localhost')])
    expect(envelopeOf(await resultOf({ base_url: secure.url, tls: secure.tls })).data).toBe('client')
    expect(second.told).toHaveLength(2)
  })

  test.each(['ftp://ana:secret@127.0.0.1', 'http://ana:secret@127.0.0.1:port'])('%s stops the start', async (value) => {
    setProxies({ HTTPS_PROXY: value })
    await expect(serveZoo()).rejects.toThrow(/^HTTPS_PROXY: Expected a URL(?!.*secret)/)
  })

  test('a host whose connections have closed no longer counts for max_origins', async () => {
    const proxy = await startBackend(json({}, 200, { connection: 'close' }))
    setProxies({ HTTP_PROXY: proxy.url })
    const api = { base_url: 'http://${http_x_zoo}.localhost', allowed_hosts: ['*.localhost'], max_origins: 1 }
    const { as } = await serveZoo({ api })
    for (const zoo of ['a', 'b', 'c']) {
      await expect.poll(async () => textOf((await as({ 'x-zoo': zoo }).call('list')).result)).toContain('"status":200')
    }
    expect(proxy.requests.map(({ headers }) => headers.host)).toEqual(['a.localhost', 'b.localhost', 'c.localhost'])
  })

  test.each([
    ['refuses', 'HTTP/1.1 403 Forbidden\r\n\r\n', 'PROXY_403'],
    ['drops', '', 'could not be reached'],
  ])('a proxy that %s a tunnel ends the call', async (_, reply, reason) => {
    const proxy = await startBackend()
    proxy.server.on('connect', (_, socket) => socket.end(reply))
    setProxies({ HTTPS_PROXY: proxy.url })
    expect(textOf(await resultOf({ base_url: 'https://zoo.localhost' }))).toContain(reason)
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
