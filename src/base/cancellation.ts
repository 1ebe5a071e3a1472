/** Tells the steps in progress to stop. An `AbortController` for each call costs too much on the hot path. */
export class Cancellation {
  isCancelled = false
  #listeners: (() => void)[] = []

  /** Gives the function that unsubscribes. A listener that comes after the cancellation is not called. */
  subscribe(listener: () => void): () => void {
    this.#listeners.push(listener)
    return () => {
      this.#listeners = this.#listeners.filter((other) => other !== listener)
    }
  }

  cancel(): void {
    if (this.isCancelled) return
    this.isCancelled = true
    for (const listener of this.#listeners) listener()
  }
}
