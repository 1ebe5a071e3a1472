import * as z from 'zod'
import { duration, size, whole } from './values.ts'

const MIB = 2 ** 20

export const scriptLimitsSchema = z.strictObject({
  timeout: duration
    .prefault('45s')
    .describe('How long a script may take, with its calls. Many clients give up after 60s.'),
  max_cpu_time: duration.prefault('5s').describe('How long a script may compute, apart from waiting for calls.'),
  max_memory: size
    .refine((bytes) => bytes >= 4 * MIB && bytes <= 1024 * MIB, 'Expected a size from 4MiB to 1GiB.')
    .prefault('128MiB')
    .describe('The memory of one script.'),
  max_calls: whole(1).default(1000).describe('The most calls that one script may make.'),
  max_output_size: size.prefault('1MiB').describe('The most that a script may return, or pass to one call.'),
  max_running: whole(1).default(8).describe('Scripts at once, each on a thread. One more is refused.'),
})

export type ScriptLimits = z.output<typeof scriptLimitsSchema>
