import { getHeapStatistics } from 'node:v8'
import { parentPort } from 'node:worker_threads'
import { compileSelect, type Select } from '../../../json/select/index.ts'
import { HTTP_KEY } from '../schema/output.ts'
import { resultOf } from './result.ts'
import type { Job } from './schedule.ts'

function selectOf(expression: string | undefined): Select | undefined {
  return expression === undefined ? undefined : compileSelect(expression)
}

/** What the thread needs of its heap for itself and for young objects. */
const RESERVE = 64 * 2 ** 20

/** About the most heap that a byte of a body can take: `{}` as a value, and a control character as escaped text. */
function weightOf(byte: number, isParsed: boolean): number {
  if (byte < 0x20) return 24
  if (!isParsed) return 4
  if (byte === 0x7b || byte === 0x5b) return 96
  return byte === 0x2c ? 64 : 8
}

/** A heap that fills up inside `JSON.parse` ends the whole process, and not just this thread. */
function hasRoomFor(body: Buffer, isShaped: boolean): boolean {
  const room = getHeapStatistics().heap_size_limit - RESERVE
  if (body.length * weightOf(0x7b, true) < room) return true
  const isParsed = isShaped || body.includes(`"${HTTP_KEY}"`)
  return body.reduce((sum, byte) => sum + weightOf(byte, isParsed), 0) < room
}

parentPort?.on('message', ({ reply, options, shaping }: Job) => {
  // A Buffer arrives as a plain Uint8Array.
  const body = Buffer.from(reply.body.buffer, reply.body.byteOffset, reply.body.length)
  if (!hasRoomFor(body, shaping !== undefined)) return parentPort?.postMessage(undefined)
  const compiled = shaping && {
    ...shaping,
    select: selectOf(shaping.select),
    fixedSelect: selectOf(shaping.fixedSelect),
  }
  parentPort?.postMessage(resultOf({ ...reply, body }, options, compiled, { size: Infinity, steps: Infinity }))
})
