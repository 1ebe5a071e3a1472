import type { JSX } from 'preact'
import type { ApiView, Finding as Flaw, Report } from '../api.ts'
import { formatMoment, plural } from '../format.ts'
import { Badge } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'
import { Finding, Lines } from './finding.tsx'

type Document = Report['apis'][number]

const STATES = {
  ready: { tone: 'good', label: 'Serving', meaning: '' },
  loading: { tone: 'warn', label: 'Loading', meaning: 'It is not served yet.' },
  stale: { tone: 'warn', label: 'Outdated', meaning: 'Its last good version is still served.' },
  unreachable: { tone: 'bad', label: 'Unreachable', meaning: '' },
  down: { tone: 'bad', label: 'Down', meaning: 'It is not served.' },
} as const

function occurrence({ message, place }: Flaw['occurrences'][number]): JSX.Element {
  return (
    <p>
      {message}
      {place && <code>{place}</code>}
    </p>
  )
}

function Diagnostic({ severity, occurrences }: Flaw): JSX.Element {
  return (
    <Finding tone={severity === 'error' ? 'bad' : 'warn'} label={severity}>
      {occurrences.slice(0, 1).map(occurrence)}
      {occurrences.length > 1 && (
        <details>
          <summary>The same in {plural(occurrences.length - 1, 'more place')}</summary>
          {occurrences.slice(1).map(occurrence)}
        </details>
      )}
    </Finding>
  )
}

function factsOf({ title, toolCount, mcp }: ApiView, document: Document | undefined): string {
  const ofMcp = mcp && [
    `MCP, ${mcp.protocol}`,
    plural(mcp.resourceCount, 'resource'),
    plural(mcp.promptCount, 'prompt'),
    plural(mcp.sessions, 'open session'),
  ]
  const ofDocument = document && [`OpenAPI ${document.version}`, document.document]
  const tools = toolCount !== undefined && plural(toolCount, 'tool')
  return [title, tools, ...(ofMcp ?? ofDocument ?? [])].filter(Boolean).join(' · ')
}

/** `document` is known for the APIs of the chosen server. */
export function ApiCard({ api, document }: { api: ApiView; document: Document | undefined }): JSX.Element {
  const { name, state, problems, isRetrying, unreachableAt, withheld } = api
  const { tone, label, meaning } = STATES[state === 'ready' && unreachableAt ? 'unreachable' : state]
  const facts = factsOf(api, document)
  return (
    <Card title={`API ${name}`} action={<Badge tone={problems.length > 0 ? 'bad' : tone}>{label}</Badge>}>
      {facts && <p class="aside">{facts}</p>}
      <ul class="findings">
        {state !== 'ready' && (
          <Finding tone={problems.length > 0 ? 'bad' : tone} label={problems.length > 0 ? 'failed' : 'loading'}>
            <p>
              {meaning} {isRetrying && 'The gateway keeps trying.'}
            </p>
            <Lines lines={problems} />
          </Finding>
        )}
        {unreachableAt && (
          <Finding tone="bad" label="failed">
            A call on {formatMoment(unreachableAt)} could not reach the backend, and none has since.
          </Finding>
        )}
        {withheld.length > 0 && (
          <Finding tone="warn" label="withheld">
            <p>These differ from ferrule.lock, and are not served until the next "ferrule lock":</p>
            <Lines lines={withheld.map((tool) => `${tool.name} ${tool.difference}`)} />
          </Finding>
        )}
        {state === 'ready' && document?.findings.length === 0 && (
          <Finding tone="good" label="ok">
            The document has no errors and no warnings.
          </Finding>
        )}
        {document?.findings.map((finding, index) => (
          <Diagnostic key={index} {...finding} />
        ))}
      </ul>
    </Card>
  )
}
