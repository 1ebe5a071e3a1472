/** The nearest-rank percentile, for a share above 0 and up to 1. */
export function percentile(values: number[], share: number): number {
  return Float64Array.from(values).sort()[Math.ceil(share * values.length) - 1] ?? Number.NaN
}

/** Takes a measurement several times, one after another, and returns the middle run by its `milliseconds`. */
export async function medianRun<T extends { milliseconds: number }>(count: number, run: () => Promise<T>): Promise<T> {
  const runs: T[] = []
  while (runs.length < count) runs.push(await run())
  return runs.sort((a, b) => a.milliseconds - b.milliseconds)[Math.floor(count / 2)] as T
}
