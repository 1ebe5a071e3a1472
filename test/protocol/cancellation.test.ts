import { describe, expect, test } from 'vitest'
import { bearer, holderOf, serveZoo } from '../support/gateway.ts'
import { cancel, mirroring, modern, request, stating } from '../support/messages.ts'
import { holding, serveStdio } from './peers.ts'

const legacyCall = request(1, 'tools/call', { name: 'add' })
const modernCall = modern(1, 'tools/call', { name: 'add' })
const legacy = stating('2025-11-25')

async function serveHeld(setup = {}) {
  const held = holding()
  return { held, ...(await serveZoo({ reply: held.reply, ...setup })) }
}

describe('over HTTP', () => {
  test('a modern client cancels by hanging up', async () => {
    const { mcp, held } = await serveHeld()
    const line = new AbortController()
    mcp.post(modernCall, { ...mirroring(modernCall), signal: line.signal }).catch(() => {})
    await held.arrived()
    line.abort()
    await held.dropped()
  })

  test('a legacy client cancels by a notification, and its POST ends with no response', async () => {
    const { mcp, held } = await serveHeld()
    const answer = mcp.post(legacyCall, legacy)
    await held.arrived()
    await mcp.post(cancel(1), legacy)
    await held.dropped()
    expect(await answer).toMatchObject({ status: 200, raw: '' })
  })

  test('a legacy client that hangs up has not cancelled, and still can', async () => {
    const { mcp, held } = await serveHeld()
    const line = new AbortController()
    const answer = mcp.post(legacyCall, { ...legacy, signal: line.signal }).catch(() => {})
    await held.arrived()
    line.abort()
    await answer
    await mcp.list()
    await mcp.list()
    expect(held.isOpen()).toBe(true)
    await mcp.post(cancel(1), legacy)
    await held.dropped()
  })

  const owner = { ...legacy.headers, ...bearer('a') }

  test.each([
    ['another id', legacyCall, cancel(2), owner],
    ['the id as a string', legacyCall, cancel('1'), owner],
    ['no id', legacyCall, cancel(undefined), owner],
    ['another consumer', legacyCall, cancel(1), { ...owner, ...bearer('b') }],
    ['another program', legacyCall, cancel(1), { ...owner, 'user-agent': 'other' }],
    ['a legacy client, for a modern call', modernCall, cancel(1), owner],
  ])('a notification cancels nothing: %s', async (_, call, message, headers) => {
    const { as, held } = await serveHeld({ consumers: { a: holderOf('a'), b: holderOf('b') } })
    const answer = as(owner).post(call, call === modernCall ? mirroring(call) : {})
    await held.arrived()
    expect((await as(headers).post(message)).status).toBe(202)
    held.release()
    expect((await answer).result).toBeDefined()
  })

  test('where two clients look alike and use one id, neither call is cancelled', async () => {
    const { mcp, held } = await serveHeld()
    const answers = Promise.all([mcp.post(legacyCall), mcp.post(legacyCall)])
    await held.arrived(2)
    await mcp.post(cancel(1))
    held.release()
    expect(await answers).toMatchObject([{ result: {} }, { result: {} }])
  })
})

describe.each([
  ['legacy', legacyCall],
  ['modern', modernCall],
])('over stdio, a %s call', (_, call) => {
  test('is dropped, and never answered', async () => {
    const held = holding()
    const stdio = await serveStdio({ reply: held.reply })
    stdio.send(call)
    await held.arrived()
    stdio.send(cancel(1))
    await held.dropped()
    expect(await stdio.finish()).toEqual([])
  })

  test('that is cancelled in the same write is never sent', async () => {
    const stdio = await serveStdio()
    stdio.send(call, cancel(1))
    expect(await stdio.finish()).toEqual([])
    expect(stdio.backend.requests).toEqual([])
  })
})
