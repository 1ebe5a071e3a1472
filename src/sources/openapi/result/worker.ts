import { parentPort } from 'node:worker_threads'
import { compileSelect, type Select } from '../../../json/select/index.ts'
import { resultOf } from './result.ts'
import type { Job } from './schedule.ts'

function selectOf(expression: string | undefined): Select | undefined {
  return expression === undefined ? undefined : compileSelect(expression)
}

parentPort?.on('message', ({ reply, options, shaping }: Job) => {
  // A Buffer arrives as a plain Uint8Array.
  const body = Buffer.from(reply.body.buffer, reply.body.byteOffset, reply.body.length)
  const compiled = shaping && {
    ...shaping,
    select: selectOf(shaping.select),
    fixedSelect: selectOf(shaping.fixedSelect),
  }
  parentPort?.postMessage(resultOf({ ...reply, body }, options, compiled, { size: Infinity, steps: Infinity }))
})
