import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { CONSOLE_LINK, writeZoo } from '../operations/setup.ts'
import { clientOf } from '../support/client.ts'
import { holderOf } from '../support/gateway.ts'
import { startIssuer } from '../support/issuer.ts'
import { start } from '../support/process.ts'
import { awkwardText, forAll } from './support.ts'

const HOSTS = ['localhost', '127.0.0.999', '127.0.0.08', '127.1', '::1', '[::1]', '[::1', 'localhost:99999', 'a b', '']
const PATHS =
  `/zoo/mcp /zoo/mcp/ /zoo/mcp?% /.well-known/x /.well-known/oauth-protected-resource/zoo/mcp /readyz /metrics
  /api/tool?server=%ff /api/call / // * http://[ http://localhost/zoo/mcp /\xff`.split(/\s+/)
const NAMES = `origin authorization x-api-key accept content-type mcp-protocol-version mcp-name mcp-session-id forwarded
  x-forwarded-for access-control-request-headers traceparent expect upgrade`.split(/\s+/)
const VALUES = [
  'Bearer a.b.c',
  'Bearer k',
  'text/event-stream',
  'application/json',
  'http://127.0.0.999',
  '\xff',
  'null',
]

const oneOf = (known: string[]) => fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...known) }, awkwardText)

const heads = fc
  .record({
    method: fc.constantFrom('POST', 'POST', 'GET', 'GET', 'OPTIONS', 'HEAD', 'DELETE', 'CONNECT', 'X'),
    path: oneOf(PATHS),
    host: oneOf(HOSTS),
    headers: fc.array(fc.tuple(fc.constantFrom(...NAMES), oneOf(VALUES)), { maxLength: 3 }),
  })
  .map(({ method, path, host, headers }) => {
    const lines = [['host', host], ['connection', 'close'], ...headers].map(([name, value]) => `${name}: ${value}\r\n`)
    return `${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n`
  })

const exchange = (origin: string, head: string) =>
  text(connect(Number(new URL(origin).port), '127.0.0.1').end(head, 'latin1')).catch(() => '')

test.each(['keys', 'oauth'])(
  'with %s, no request line or header is a fault of ours, on either listener',
  async (kind) => {
    const oauth = kind === 'oauth' ? { issuer: (await startIssuer()).url } : undefined
    const running = await start((await writeZoo({ consumers: { bot: holderOf('k') }, oauth })).args)
    const [, , admin = ''] = await running.waitFor(CONSOLE_LINK)
    const holds = async (head: string) => {
      for (const origin of [running.origin, admin]) expect(await exchange(origin, head)).not.toMatch(/^HTTP\/1.1 500/)
    }
    await forAll(heads, holds, 600)
    expect(await clientOf(running.url, { 'x-api-key': 'k' }).names()).toEqual(['list', 'add'])
  },
)
