// A job, written once as an agent's calls and once as its script.

/** A backend's data, whose shape only the job knows. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Data = any

/** Calls an operation, and gives what `select` picks of its data. */
export type Call = (name: string, args: object, select: string) => Promise<Data>

export interface Job {
  label: string
  /** What the agent searches for, the operation that it then reads, and the parts of it that it opens. */
  lookups: [query: string, name: string, ...at: string[]][]
  byCalls(call: Call): Promise<unknown>
  script: string
  /** Checks the answer and the backend's state, and undoes any change. */
  check(answer: unknown): Promise<void> | void
}

export interface Backend {
  name: string
  /** Its entry under `apis`. */
  api: object
  jobs: Job[]
  stop(): Promise<void>
}

export const ITEMS = 520

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index)
}
