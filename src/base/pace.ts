import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 5

/** Visits each item, giving way to the event loop every few milliseconds so that long work holds up no call. */
export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS
  for (const item of items) {
    visit(item)
    if (performance.now() < sliceEnd) continue
    await setImmediate()
    sliceEnd = performance.now() + SLICE_MS
  }
}
