import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { InnerCall, Transcript } from '../api.ts'
import { formatMs, plural } from '../format.ts'
import { Badge } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'
import { Code } from '../parts/code.tsx'
import { Reply, Request } from './http.tsx'

function Row({ call, isRaw }: { call: InnerCall; isRaw: boolean }): JSX.Element {
  const { tool, exchanges, end } = call
  const [isOpen, setOpen] = useState(false)
  const verdict = [end?.isError ? 'failed' : 'ok', exchanges.at(-1)?.reply?.status].filter(Boolean).join(' ')
  return (
    <details class="entry" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <strong>{tool}</strong>
        {end ? <Badge tone={end.isError ? 'bad' : 'good'}>{verdict}</Badge> : <Badge>waiting</Badge>}
        {end && <code class="muted">{formatMs(end.milliseconds)}</code>}
      </summary>
      {isOpen && <Code text={call.arguments} isRaw={isRaw} />}
      {isOpen &&
        exchanges.map((exchange, index) => (
          <div key={index}>
            <Request {...exchange} isRaw={isRaw} />
            <Reply {...exchange} isRaw={isRaw} isWaiting={!end} />
          </div>
        ))}
      {end?.message && <p class="aside">{end.message}</p>}
    </details>
  )
}

/** The calls that a script made, in the order in which they began. */
export function InnerCalls({ transcript, isRaw }: { transcript: Transcript | undefined; isRaw: boolean }): JSX.Element {
  const calls = transcript?.innerCalls ?? []
  return (
    <Card step={2} title="Inner calls" note={transcript && plural(calls.length, 'call')}>
      {calls.length === 0 && <p class="aside">The calls that the script makes show here.</p>}
      {calls.map((call, index) => (
        <Row key={index} call={call} isRaw={isRaw} />
      ))}
    </Card>
  )
}
