import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { messageOf } from '../../src/base/error.ts'
import { type ApprovalRow, ask, type Decision, useApi } from '../api.ts'
import { formatClock } from '../format.ts'
import { Card } from '../parts/card.tsx'
import { Code } from '../parts/code.tsx'
import { Empty, Notice, type Tone } from '../parts/notice.tsx'
import { linkTo } from '../route.ts'

interface Outcome {
  id: string
  tone: Tone
  text: string
}

function Request({ row, onDone }: { row: ApprovalRow; onDone(outcome: Outcome): void }): JSX.Element {
  const { id, tool, api, requester, notes, warning, expiresAt } = row
  const { data: request, error } = useApi<{ text: string }>(`approval?id=${id}`, {})
  const [isBusy, setBusy] = useState(false)
  const [head = '', ...body] = request?.text.split('\n\n') ?? []

  async function decide(isApproved: boolean): Promise<void> {
    setBusy(true)
    const text = isApproved ? `${tool} is approved. Tell the agent to repeat the call.` : `${tool} is declined.`
    await ask('decide', { id, isApproved } satisfies Decision).then(
      () => onDone({ id, tone: isApproved ? 'good' : 'plain', text }),
      (failure) => onDone({ id: '', tone: 'bad', text: messageOf(failure) }),
    )
    setBusy(false)
  }

  return (
    <Card title={`${tool} of ${api}`} note={`by ${requester}, until ${formatClock(expiresAt)}`}>
      <div class="approval">
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
        {warning && <Notice tone="warn">{warning}</Notice>}
        {error && <Notice tone="bad">{error.message}</Notice>}
        {request && <Code text={head} isRaw />}
        {body.length > 0 && <Code text={body.join('\n\n')} />}
        <footer>
          <button type="button" disabled={isBusy} onClick={() => decide(false)}>
            Decline
          </button>
          <button type="button" class="primary" disabled={isBusy || !request} onClick={() => decide(true)}>
            Approve
          </button>
        </footer>
      </div>
    </Card>
  )
}

function Waiting({ rows }: { rows: ApprovalRow[] }): JSX.Element {
  return (
    <Card title="Waiting calls">
      <table class="stacked">
        <thead>
          <tr>
            <th>Tool</th>
            <th>Server</th>
            <th>Asked by</th>
            <th>Expires</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ id, server, tool, requester, expiresAt }) => (
            <tr key={id}>
              <td>
                <a href={linkTo('approvals', server, id)}>{tool}</a>
              </td>
              <td>{server}</td>
              <td>{requester}</td>
              <td class="muted">{formatClock(expiresAt)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  )
}

/** Only a call that was chosen has buttons, so that no other can slide under a click as the list changes. */
export function Approvals({ rows, chosen }: { rows: ApprovalRow[]; chosen?: string }): JSX.Element {
  const [outcome, setOutcome] = useState<Outcome>()
  const waiting = rows.filter(({ id }) => id !== outcome?.id)
  const row = waiting.find(({ id }) => id === chosen)
  const isDecided = outcome !== undefined && (outcome.id === chosen || outcome.tone === 'bad')
  return (
    <>
      <h1>Approvals</h1>
      <p class="lead">Calls that a rule holds. An approval is for that one request, once.</p>
      {isDecided && <Notice tone={outcome.tone}>{outcome.text}</Notice>}
      {chosen && !row && !isDecided && (
        <Notice tone="warn">That call no longer waits. It was decided, or has expired.</Notice>
      )}
      {row && <Request key={row.id} row={row} onDone={setOutcome} />}
      {waiting.length > 0 ? <Waiting rows={waiting} /> : <Empty title="No call is waiting" />}
    </>
  )
}
