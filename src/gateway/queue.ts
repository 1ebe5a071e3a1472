/** Runs jobs one at a time, in the order in which they came. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve()

  run<T>(job: () => Promise<T>): Promise<T> {
    const running = this.#last.then(job)
    this.#last = running.catch(() => {})
    return running
  }

  /** Settles once the jobs that came so far have ended. */
  async idle(): Promise<void> {
    await this.#last
  }
}
