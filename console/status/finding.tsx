import type { ComponentChildren, JSX } from 'preact'
import { Badge } from '../parts/badge.tsx'
import type { Tone } from '../parts/notice.tsx'

export function Finding({
  tone,
  label,
  children,
}: {
  tone: Tone
  label: string
  children: ComponentChildren
}): JSX.Element {
  return (
    <li>
      <Badge tone={tone}>{label}</Badge>
      <div>{children}</div>
    </li>
  )
}

export function Lines({ lines }: { lines: string[] }): JSX.Element[] {
  return lines.map((line) => <code key={line}>{line}</code>)
}
