import type { JSX } from 'preact'
import type { Report } from '../api.ts'
import { plural } from '../format.ts'
import { Badge } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'

export function Diagnostics({ api }: { api: Report['apis'][number] }): JSX.Element {
  const { title, version, operationCount, document, findings } = api
  return (
    <Card
      title={`Diagnostics of ${title}`}
      note={`OpenAPI ${version} · ${plural(operationCount, 'operation')} · ${document}`}
    >
      <ul class="findings">
        {findings.length === 0 && (
          <li>
            <Badge tone="good">ok</Badge>
            <p>The document has no errors and no warnings.</p>
          </li>
        )}
        {findings.map(({ severity, texts: [first, ...rest] }) => (
          <li key={first}>
            <Badge tone={severity === 'error' ? 'bad' : 'warn'}>{severity}</Badge>
            <div>
              <p>{first}</p>
              {rest.length > 0 && (
                <details>
                  <summary>The same in {plural(rest.length, 'more place')}</summary>
                  <p class="muted">{rest.join('\n')}</p>
                </details>
              )}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  )
}
