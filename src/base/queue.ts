/** Runs jobs one at a time, in the order in which they came. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve()

  run<T>(job: () => Promise<T>): Promise<T> {
    const running = this.#last.then(job)
    // The queue keeps no result, which may be large.
    const forget = (): void => {}
    this.#last = running.then(forget, forget)
    return running
  }

  /** Settles once the jobs that came so far have ended. */
  async idle(): Promise<void> {
    await this.#last
  }
}

/** Runs a job one at a time. All who ask while it runs share the one run that follows. */
export function coalesce<T>(job: () => Promise<T>): () => Promise<T> {
  const queue = new Queue()
  let next: Promise<T> | undefined
  return () =>
    (next ??= queue.run(() => {
      next = undefined
      return job()
    }))
}
