import type { JSX } from 'preact'
import type { Finding, Report } from '../api.ts'
import { plural } from '../format.ts'
import { Badge } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'

function occurrence({ message, place }: Finding['occurrences'][number]): JSX.Element {
  return (
    <p>
      {message}
      {place && <code>{place}</code>}
    </p>
  )
}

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
        {findings.map(({ severity, occurrences }, index) => (
          <li key={index}>
            <Badge tone={severity === 'error' ? 'bad' : 'warn'}>{severity}</Badge>
            <div>
              {occurrences.slice(0, 1).map(occurrence)}
              {occurrences.length > 1 && (
                <details>
                  <summary>The same in {plural(occurrences.length - 1, 'more place')}</summary>
                  {occurrences.slice(1).map(occurrence)}
                </details>
              )}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  )
}
