import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { REASONS } from '../../src/core/reason.ts'
import type { CallRow } from '../api.ts'
import { formatClock, formatMoment, formatMs } from '../format.ts'
import { Badge } from '../parts/badge.tsx'
import { Code } from '../parts/code.tsx'
import { Facts } from '../parts/facts.tsx'
import type { Tone } from '../parts/notice.tsx'
import { linkTo } from '../route.ts'

const TONES: Record<string, Tone> = { ok: 'good', error: 'bad', internal: 'bad' }

function reasonOf({ outcome, reason }: CallRow): string | undefined {
  if (outcome === 'started') return 'The write was sent, and no outcome is recorded'
  return reason && (REASONS[reason] ?? reason)
}

function Details({ row }: { row: CallRow }): JSX.Element {
  const { id, at, server, api, tool, consumer, person, reason, status, audit } = row
  const facts = {
    Time: formatMoment(at),
    Consumer: consumer,
    Person: [audit?.email, person].filter(Boolean).join(', '),
    Server: server,
    API: api,
    // A request for a resource or a prompt has its method in the tool's place.
    Tool: server && tool && !tool.includes('/') ? <a href={linkTo('tools', server, tool)}>{tool}</a> : tool,
    Request: audit?.request,
    Reason: reason && `${reasonOf(row)} (${reason})`,
    "Backend's status": status,
    Rule: audit?.rule,
    'Approved by': audit?.approver,
    ID: audit && id,
    'Called by script': audit?.parent,
    Arguments: audit?.arguments && <Code text={audit.arguments} />,
  }
  return <Facts facts={facts} />
}

function Call({ row, hasServer, onOpen }: { row: CallRow; hasServer: boolean; onOpen(): void }): JSX.Element {
  const { at, server, consumer, person, tool, outcome, status, milliseconds, audit } = row
  const [isOpen, setOpen] = useState(false)
  const isToday = new Date(at).toDateString() === new Date().toDateString()
  return (
    <details
      onToggle={({ currentTarget: { open } }) => {
        setOpen(open)
        if (open) onOpen()
      }}
    >
      <summary class="call">
        <span class="muted">{isToday ? formatClock(at) : formatMoment(at)}</span>
        <span>{[consumer, audit?.email ?? person].filter(Boolean).join(' · ') || '–'}</span>
        <span>
          {hasServer && server && <span class="muted">{server} / </span>}
          {tool ?? '–'}
        </span>
        <span class="outcome">
          <Badge tone={TONES[outcome] ?? 'warn'}>{[outcome, status].filter(Boolean).join(' ')}</Badge> {reasonOf(row)}
        </span>
        <span class="number muted">{milliseconds ? formatMs(milliseconds) : '–'}</span>
      </summary>
      {isOpen && <Details row={row} />}
    </details>
  )
}

interface Props {
  rows: CallRow[]
  hasManyServers: boolean
  onOpen(): void
}

export function Calls({ rows, hasManyServers, onOpen }: Props): JSX.Element {
  return (
    <div class="calls">
      <div class="call" aria-hidden="true">
        <span>Time</span>
        <span>Caller</span>
        <span>Tool</span>
        <span class="outcome">Outcome</span>
        <span class="number">Duration</span>
      </div>
      {rows.map((row) => (
        <Call key={row.id} row={row} hasServer={hasManyServers} onOpen={onOpen} />
      ))}
    </div>
  )
}
