import type { JSX } from 'preact'
import { useState } from 'preact/hooks'

const SHOWN_MS = 1500

export function Copy({ text, label = 'Copy' }: { text: string; label?: string }): JSX.Element {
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
    </button>
  )
}
