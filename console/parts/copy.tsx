import type { JSX } from 'preact'
import { useState } from 'preact/hooks'

const SHOWN_MS = 1500

interface Props {
  text: string
  /** What is copied, which completes the button's accessible name. */
  what?: string
  label?: string
}

export function Copy({ text, what, label = 'Copy' }: Props): JSX.Element {
  const [outcome, setOutcome] = useState<string>()
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text)
      setOutcome('Copied')
    } catch {
      setOutcome('The browser refused')
    }
    setTimeout(() => setOutcome(undefined), SHOWN_MS)
  }
  return (
    <button type="button" class="quiet" aria-live="polite" onClick={copy}>
      {outcome ?? label}
      {what && <span class="unseen"> {what}</span>}
    </button>
  )
}
