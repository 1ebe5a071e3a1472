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

/** A held edit lists its own openings. */
function PartlyApplied({ partial, isHeld }: Required<Pick<EditView, 'partial'>> & { isHeld: boolean }): JSX.Element {
  const { servers, restricted, openings } = partial
  const replacesKey = restricted.some((key) => key.endsWith('.keys') && openings.some((one) => one.startsWith(key)))
  return (
    <>
      {restricted.length > 0 && (
        <Finding tone="plain" label="in effect">
          <p>What the edit takes away under these settings has stopped:</p>
          <Lines lines={restricted} />
        </Finding>
      )}
      <Finding tone="warn" label="waits">
        <p>
          The rest of the edit waits, on {servers.join(', ')}.
          {replacesKey && ' It replaces a key, so neither the old nor the new one works there yet.'}
        </p>
        {!isHeld && <Lines lines={openings} />}
      </Finding>
    </>
  )
}

/** What took effect, what waits, and what needs a restart. */
export function LastReload({ overview: { edit, apis, reloadedAt } }: { overview: Overview }): JSX.Element {
  const { problems, held, opened, partial, needsRestart } = edit
  const unready = apis.filter(({ state }) => state !== 'ready').map(({ name }) => name)
  const isPartial = problems.length > 0 || held !== undefined || partial !== undefined
  return (
    <Card title="Last reload" note={reloadedAt && formatMoment(reloadedAt)}>
      <ul class="findings">
        {problems.length > 0 && (
          <Finding tone="bad" label="failed">
            <p>There is a mistake.{!partial && ' For the part that has it, the last good state is still served.'}</p>
            <Lines lines={problems} />
          </Finding>
        )}
        {held && <Held held={held} />}
        {partial && <PartlyApplied partial={partial} isHeld={held !== undefined} />}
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
