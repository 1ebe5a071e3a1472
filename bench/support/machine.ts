import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { cpus, totalmem } from 'node:os'
import type { Child } from './child.ts'

/** USER_HZ, the unit of the times in /proc. */
const TICKS_PER_SECOND = 100

function statusField(pid: number | undefined, name: string): string {
  return readFileSync(`/proc/${pid}/status`, 'utf8').match(`${name}:\\s*(.*)`)?.[1] ?? ''
}

const cores = statusField(process.pid, 'Cpus_allowed_list').split(/[-,]/)

/** Moves this process, and what it starts, off the core that `pinned` commands run on. */
export function leaveMeasuredCore(): void {
  if (cores.length < 2) throw new Error('Measuring needs two cores: one for the subject and one for the load.')
  execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', `${cores[0]}`, `${process.pid}`])
}

/** The command, with all its threads kept to the measured core. */
export function pinned(command: string[]): string[] {
  return ['taskset', '--cpu-list', `${cores.at(-1)}`, ...command]
}

/** The command on the load's core, even if a measured process starts it. */
export function offMeasuredCore(command: string[]): string[] {
  return ['taskset', '--cpu-list', `${cores[0]}`, ...command]
}

/** User and system time of all threads: fields 14 and 15 in proc_pid_stat(5). */
export function cpuSeconds({ pid }: { pid?: number }): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
  const fromThirdField = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return (Number(fromThirdField[11]) + Number(fromThirdField[12])) / TICKS_PER_SECOND
}

/** The most resident memory that the process has held since it started. */
export function peakMebibytes(child: Child): number {
  return Number.parseInt(statusField(child.process.pid, 'VmHWM'), 10) / 1024
}

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`
  return `Node ${process.version}, ${process.platform} ${process.arch}, ${cpus().length} cores of ${cpus()[0]?.model}, ${memory}`
}
