// Settings of V8 for a process that is the gateway's own. The library leaves V8 alone.
import { setFlagsFromString } from 'node:v8'

/** How much a function must run before V8 optimises it. The flags were renamed after Node 20. */
const THRESHOLDS: Record<string, number> = process.versions.v8.startsWith('11.')
  ? { 'interrupt-budget': 67_584 }
  : { 'invocation-count-for-turbofan': 3000, 'invocation-count-for-maglev': 400 }

/** Long enough for a client that launched the gateway to have its list. */
const START_MS = 1500
const START_FACTOR = 50

function scaleThresholds(factor: number): void {
  for (const [flag, usual] of Object.entries(THRESHOLDS)) setFlagsFromString(`--${flag}=${usual * factor}`)
}

export function tuneV8(): void {
  // Most of what a start runs is never run again. On one core, optimising it takes as long as the start itself.
  scaleThresholds(START_FACTOR)
  setTimeout(() => scaleThresholds(1), START_MS).unref()
  // Under load V8 takes some of a call's objects for long-lived, and from then on carries a kilobyte of each call into
  // the old generation. That costs a tenth of the speed and doubles the slowest calls' time.
  setFlagsFromString('--no-allocation-site-pretenuring')
}
