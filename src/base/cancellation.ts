/** Tells the step now in progress to stop. An `AbortController` for each call costs too much on the hot path. */
export class Cancellation {
  isCancelled = false
  onCancel: (() => void) | undefined

  cancel(): void {
    if (this.isCancelled) return
    this.isCancelled = true
    this.onCancel?.()
  }
}
