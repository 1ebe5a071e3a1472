import assert from 'node:assert/strict'
import { once } from 'node:events'
import { connect } from 'node:net'
import { META, MODERN } from '../../src/mcp/revisions.ts'
import { LOOPBACK } from '../support/child.ts'
import type { Manner } from './backend.ts'
import { mayPurge } from './config.ts'
import type { Result, Turn } from './turn.ts'

/** Makes one call, and throws unless what comes of it is right. */
type Act = (turn: Turn) => Promise<void>

const STATELESS = {
  meta: { [META.version]: MODERN, [META.capabilities]: {} },
  headers: { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/call', 'mcp-name': 'read' },
}

function textOf({ content }: Result): string {
  return content[0]?.text ?? ''
}

function reads(manner: Manner): Act {
  return async (turn) => turn.assertOwn((await turn.call('steady', turn.params('read', manner))).structuredContent)
}

function writes(size: number): Act {
  return async (turn) => {
    const requestBody = { serial: 10n ** 19n + BigInt(turn.id), note: 'é'.repeat(size) }
    const result = await turn.call('steady', turn.params('write', 'plain', { requestBody }))
    turn.assertOwn(result.structuredContent)
    assert.ok(textOf(result).includes(`"serial":${requestBody.serial},"note":"${requestBody.note}"`))
    assert.equal(turn.writes, 1)
  }
}

/** Any call to the flaky API may meet another's closed connection, so each may fail, but must say so truly. */
function suffers(manner: Manner): Act {
  return async (turn) => {
    const isWrite = turn.id % 2 === 0
    const result = await turn.call('flaky', turn.params(isWrite ? 'write' : 'read', manner))
    if (!result.isError) return turn.assertOwn(result.structuredContent)
    assert.match(textOf(result), /^The backend /)
    if (textOf(result).includes('Nothing was sent')) assert.equal(turn.writes, 0)
    else assert.equal(textOf(result).includes('may have been carried out'), isWrite)
  }
}

/** A client that leaves in the middle of its request, or before its reply. */
const vanishes: Act = async (turn) => {
  const request = turn.request('steady', 'tools/call', turn.params('write', 'large'))
  const socket = connect(turn.port, LOOPBACK)
  socket.write(turn.id % 2 ? request : request.subarray(0, -9), () => socket.resetAndDestroy())
  await once(socket, 'close')
}

const readsStateless: Act = async (turn) => {
  const params = { ...turn.params('read'), _meta: STATELESS.meta }
  turn.assertOwn((await turn.call('steady', params, STATELESS.headers)).structuredContent)
}

const selects: Act = async (turn) => {
  const args = { ...turn.params('read'), select: `{id: id, tenant: tenant, n${turn.id}: id}` }
  turn.assertOwn(JSON.parse(textOf(await turn.call('search', { name: 'call_read_tool', arguments: args }))).data)
}

const lists: Act = async (turn) => {
  const { tools } = await turn.ask('steady', 'tools/list', {})
  assert.equal(tools.length, mayPurge(turn.consumer) ? 4 : 3)
}

const purges: Act = async (turn) => {
  const calling = turn.call('steady', turn.params('purge'))
  if (mayPurge(turn.consumer)) turn.assertOwn((await calling).structuredContent)
  else turn.assertNotCarriedOut(await calling, 'scopes')
}

const meetsRateLimit: Act = async (turn) => {
  const result = await turn.call('steady', turn.params('rare'))
  if (result.isError) turn.assertNotCarriedOut(result, 'rate_limit')
  else turn.assertOwn(result.structuredContent)
}

const hasWrongKey: Act = (turn) =>
  turn.assertRefused(turn.call('steady', turn.params('write'), { 'x-api-key': `wrong-${turn.id}` }), 401)

const hasWrongArgument: Act = async (turn) => {
  const result = await turn.call('steady', turn.params('write', 'plain', { [`wrong${turn.id}`]: 1 }))
  assert.ok(textOf(result).includes(`"wrong${turn.id}" is not an argument`))
  assert.equal(turn.writes, 0)
}

const meetsError: Act = async (turn) =>
  turn.assertOwn(JSON.parse(textOf(await turn.call('steady', turn.params('read', 'fail')))).data)

/** Each consumer has a session of its own, which the server may forget after a call. */
function writesOverMcp(manner: 'plain' | 'forget' | 'reset'): Act {
  return async (turn) => {
    const result = await turn.call('mcp', { name: 'write', arguments: { id: turn.id, manner } })
    if (result.isError) assert.match(textOf(result), /^The MCP server broke off .* may have been carried out/)
    else turn.assertOwn(result.structuredContent)
    assert.ok(result.isError || turn.writes === 1)
  }
}

/** The child is shared, so any call may meet another's crash. */
function callsChild(manner: 'plain' | 'noise' | 'ask' | 'crash'): Act {
  return async (turn) => {
    const args = { id: turn.id, tenant: `tenant-${turn.consumer}`, manner }
    const result = await turn.call('mcp', { name: 'echo', arguments: args })
    if (result.isError) assert.match(textOf(result), /^The MCP server exited with status 1\b/)
    else turn.assertOwn(result.structuredContent)
  }
}

const crashesChild: Act = (turn) => callsChild(turn.id % 8 === 0 ? 'crash' : 'plain')(turn)

/** Each act with its share of a thousand calls. */
const MIX: [number, Act][] = [
  [280, reads('plain')],
  [50, writesOverMcp('plain')],
  [3, writesOverMcp('forget')],
  [2, writesOverMcp('reset')],
  [55, callsChild('plain')],
  [4, callsChild('noise')],
  [5, callsChild('ask')],
  [1, crashesChild],
  [150, readsStateless],
  [200, writes(10)],
  [50, selects],
  [30, lists],
  [30, purges],
  [20, reads('gzip')],
  [4, reads('large')],
  [2, writes(50_000)],
  [20, meetsError],
  [10, meetsRateLimit],
  [10, hasWrongKey],
  [10, hasWrongArgument],
  [4, vanishes],
  [38, suffers('plain')],
  [5, suffers('close')],
  [5, suffers('cut')],
  [5, suffers('stray')],
  [5, suffers('reset')],
  [1, suffers('bomb')],
  [1, suffers('stall')],
]
const ACTS = MIX.flatMap(([share, act]) => Array<Act>(share).fill(act))

/** The same act for an id in every run. Knuth's multiplicative hash keeps it apart from the consumer. */
export function actOf(id: number): Act {
  return ACTS[Math.floor(((Math.imul(id, 0x9e3779b1) >>> 0) / 2 ** 32) * ACTS.length)] as Act
}
