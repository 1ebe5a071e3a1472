import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { type ApiError, ask, type EditView, type Overview } from '../api.ts'
import { formatMoment } from '../format.ts'
import { Card } from '../parts/card.tsx'
import { Finding, Lines } from './finding.tsx'

function Held({ held }: Required<Pick<EditView, 'held'>>): JSX.Element {
  const [error, setError] = useState<string>()
  return (
    <Finding tone="warn" label="held">
      <p>The edit may be half written, since {held.reason}. What it opens up waits until you apply it:</p>
      <Lines lines={held.openings} />
      <button type="button" onClick={() => ask('release', held).catch(({ message }: ApiError) => setError(message))}>
        Apply the edit
      </button>
      {error && <p role="alert">{error}</p>}
    </Finding>
  )
}

/** What took effect, what waits, and what needs a restart. */
export function LastReload({ overview: { edit, apis, reloadedAt } }: { overview: Overview }): JSX.Element {
  const { problems, held, opened, waiting, needsRestart } = edit
  const unready = apis.filter(({ state }) => state !== 'ready').map(({ name }) => name)
  const isPartial = problems.length > 0 || held !== undefined || waiting.length > 0
  return (
    <Card title="Last reload" note={reloadedAt && formatMoment(reloadedAt)}>
      <ul class="findings">
        {problems.length > 0 && (
          <Finding tone="bad" label="failed">
            <p>
              {waiting.length > 0 ? 'The edit has a mistake.' : 'The edit has a mistake, so none of it took effect.'}
            </p>
            <Lines lines={problems} />
          </Finding>
        )}
        {held && <Held held={held} />}
        {waiting.length > 0 && (
          <>
            <Finding tone="plain" label="in effect">
              Whatever the edit takes away has stopped: keys, scopes, subscriptions and tools.
            </Finding>
            <Finding tone="warn" label="waits">
              Whatever it adds to {waiting.join(', ')} waits. If it replaces a key, neither the old nor the new one
              works yet.
            </Finding>
          </>
        )}
        {unready.length > 0 && (
          <Finding tone="warn" label="waits">
            Not loaded as the files now stand: {unready.join(', ')}.
          </Finding>
        )}
        {needsRestart.length > 0 && (
          <Finding tone="warn" label="restart">
            A change of {needsRestart.join(', ')} takes a restart. Until then the earlier setting holds.
          </Finding>
        )}
        {!isPartial && reloadedAt && (
          <Finding tone="good" label="in effect">
            <p>{unready.length + needsRestart.length > 0 ? 'The rest' : 'All of it'} took effect.</p>
            {opened.length > 0 && <p>It opened up access:</p>}
            <Lines lines={opened} />
          </Finding>
        )}
        {!reloadedAt && (
          <Finding tone="plain" label="none">
            Nothing has been reloaded since the start. Ferrule follows changes to the config and the documents.
          </Finding>
        )}
      </ul>
    </Card>
  )
}
