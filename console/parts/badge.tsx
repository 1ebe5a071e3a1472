import type { ComponentChildren, JSX } from 'preact'
import type { Tone } from './notice.tsx'

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>
}

export function Method({ name }: { name: string }): JSX.Element {
  return (
    <span class="method" data-method={name}>
      {name}
    </span>
  )
}

export function toneOfStatus(status: number): Tone {
  if (status < 300) return 'good'
  return status < 400 ? 'warn' : 'bad'
}
