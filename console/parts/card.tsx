import type { ComponentChildren, JSX } from 'preact'

interface Props {
  title: string
  /** Its place in a sequence. */
  step?: number
  /** Beside the title, and at the far end of its line. */
  note?: ComponentChildren
  action?: ComponentChildren
  children: ComponentChildren
}

export function Card({ title, step, note, action, children }: Props): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        {step && <span class="step">{step}</span>}
        <h2>{title}</h2>
        <span class="note">{note}</span>
        {action}
      </header>
      <div class="content">{children}</div>
    </section>
  )
}
