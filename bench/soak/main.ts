import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import { openHttpLine } from '../speed/lines.ts'
import { latestOutput } from '../support/child.ts'
import { describeMachine, peakMebibytes } from '../support/machine.ts'
import { figure, formatTable } from '../support/table.ts'
import { startBackend } from './backend.ts'
import { CONSUMERS } from './config.ts'
import { comesTrue, startGateway } from './gateway.ts'
import { startMcpBackend } from './mcp-backend.ts'
import { actOf } from './mix.ts'
import { Turn } from './turn.ts'

const CONNECTIONS = 64
const ROUNDS = 10
/** Compiled code and caches fill in these rounds, so growth is counted from their end. */
const WARM_UP_ROUNDS = 3
const CALLS_PER_RELOAD = 5000
const PIPES_OF_CHILD = 3
const MOST_GROWTH = { live: 3, resident: 48 }

const calls = Number(parseArgs({ options: { calls: { type: 'string', default: '1000000' } } }).values.calls)
assert.ok(Number.isInteger(calls) && calls >= ROUNDS, `--calls takes a whole number from ${ROUNDS} up.`)

const writes = new Uint8Array(calls + 1)
const gateway = await startGateway({ rest: await startBackend(writes), mcp: await startMcpBackend(writes) })
let lastId = 0
let mostSockets = 0

async function callUpTo(endId: number): Promise<void> {
  const line = await openHttpLine(gateway.port)
  while (lastId < endId) {
    const id = ++lastId
    if (id % CALLS_PER_RELOAD === 0 || id === endId) mostSockets = Math.max(mostSockets, gateway.sockets())
    if (id % CALLS_PER_RELOAD === 0) gateway.reload()
    await actOf(id)(new Turn(id, gateway.port, line, writes)).catch((cause) => {
      throw new Error(`Call ${id} went wrong. The gateway's log ends:\n${latestOutput()}`, { cause })
    })
  }
  line.close()
}

async function servesLatestEdition(): Promise<boolean> {
  const line = await openHttpLine(gateway.port)
  const { tools } = await new Turn(0, gateway.port, line, writes).ask('steady', 'tools/list', {})
  line.close()
  return tools.every(({ description }) => description.includes(`Edition ${gateway.edition}.`))
}

/** In MiB. */
const samples: { calls: number; live: number; resident: number; sockets: number }[] = []
for (let round = 1; round <= ROUNDS; round += 1) {
  await Promise.all(Array.from({ length: CONNECTIONS }, () => callUpTo(Math.round((calls * round) / ROUNDS))))
  assert.ok(await comesTrue(servesLatestEdition), 'A reload was lost.')
  assert.ok(await comesTrue(() => gateway.children() <= 1), 'A child that was replaced is still there.')
  const isAtRest = (): boolean => gateway.sockets() === 1 + PIPES_OF_CHILD * gateway.children()
  assert.ok(await comesTrue(isAtRest), "At rest, a socket other than the listener and the child's stays open.")
  const { heapUsed, external, rss } = await gateway.memory()
  const live = (heapUsed + external) / 2 ** 20
  samples.push({ calls: lastId, live, resident: rss / 2 ** 20, sockets: mostSockets })
  mostSockets = 0
  console.error(`${figure(lastId)} calls, ${figure(live, 1)} MiB live`)
}

const rows = samples.map(({ calls, live, resident, sockets }) => ({
  Calls: figure(calls),
  'Live MiB': figure(live, 1),
  'Resident MiB': figure(resident),
  'Sockets under load': figure(sockets),
}))
console.log(`${describeMachine()}\n\n${formatTable(rows)}\n`)
console.log(`${CONSUMERS} consumers on ${CONNECTIONS} connections, ${gateway.edition} reloads.`)
console.log(
  `${figure(writes.filter(Boolean).length)} writes. Peak ${figure(peakMebibytes(gateway.child))} MiB resident.`,
)

assert.equal(
  writes.findIndex((count) => count > 1),
  -1,
  'A write was sent twice.',
)
for (const measure of ['live', 'resident'] as const) {
  const [warm = 0, ...later] = samples.slice(WARM_UP_ROUNDS - 1).map((sample) => sample[measure])
  assert.ok(Math.max(...later) - warm <= MOST_GROWTH[measure], `The ${measure} memory grows.`)
}
await gateway.child.stop()
assert.equal(await gateway.child.exited, 0, 'The gateway did not stop cleanly.')
console.log('Every call had its own reply, no write was sent twice, and memory, sockets and children stayed flat.')
