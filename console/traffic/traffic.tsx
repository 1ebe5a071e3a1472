import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { type CallRow, type TrafficView, useApi } from '../api.ts'
import { formatClock, formatMs } from '../format.ts'
import { Badge } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'
import { Choice } from '../parts/choice.tsx'
import { Empty } from '../parts/notice.tsx'
import { linkTo } from '../route.ts'
import { Chart } from './chart.tsx'

function Charts({ traffic: { periods, periodMs } }: { traffic: TrafficView }): JSX.Element {
  const total = (key: 'calls' | 'errors' | 'totalMs'): number => periods.reduce((sum, period) => sum + period[key], 0)
  const [calls, errors] = [total('calls'), total('errors')]
  const rate = (count: number): string => `${((count * 1000) / periodMs).toLocaleString('en')}/s`
  const slowest = Math.max(...periods.map(({ slowestMs }) => slowestMs))
  return (
    <div class="charts">
      <Chart
        title="Calls"
        figure={calls.toLocaleString('en')}
        detail="in 5 minutes"
        periods={periods}
        measure={(period) => period.calls}
        format={rate}
      />
      <Chart
        title="Errors"
        figure={errors.toLocaleString('en')}
        detail={calls ? `${((errors / calls) * 100).toFixed(1)}% of calls` : ''}
        periods={periods}
        measure={(period) => period.errors}
        format={rate}
        isBad
      />
      <Chart
        title="Mean latency"
        figure={calls ? formatMs(total('totalMs') / calls) : '–'}
        detail={calls ? `slowest call ${formatMs(slowest)}` : ''}
        periods={periods}
        measure={(period) => period.totalMs / (period.calls || 1)}
        format={formatMs}
      />
    </div>
  )
}

function Calls({ rows, hasManyServers }: { rows: CallRow[]; hasManyServers: boolean }): JSX.Element {
  return (
    <table>
      <thead>
        <tr>
          <th>Time</th>
          <th>Consumer</th>
          {hasManyServers && <th>Server</th>}
          <th>Tool</th>
          <th>Outcome</th>
          <th class="number">Status</th>
          <th class="number">Duration</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ id, at, caller, server, tool, outcome, status, milliseconds }) => (
          <tr key={id}>
            <td class="muted">{formatClock(at)}</td>
            <td>{caller ?? '–'}</td>
            {hasManyServers && <td>{server}</td>}
            <td>{tool ? <a href={linkTo('tools', server, tool)}>{tool}</a> : '–'}</td>
            <td>
              <Badge tone={outcome === 'ok' ? 'good' : outcome === 'error' ? 'bad' : 'warn'}>{outcome}</Badge>
            </td>
            <td class="number">{status ?? '–'}</td>
            <td class="number">{formatMs(milliseconds)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}

export function Traffic({ hasManyServers }: { hasManyServers: boolean }): JSX.Element | null {
  const { data: traffic } = useApi<TrafficView>('traffic', { everyMs: 1000 })
  const [filter, setFilter] = useState<'All' | 'Failed'>('All')
  if (!traffic) return null
  const rows = filter === 'All' ? traffic.calls : traffic.failures
  return (
    <>
      <h1>Traffic</h1>
      <p class="lead">Calls to every server of this process, as they happen. Arguments and bodies are not kept.</p>
      <Charts traffic={traffic} />
      <Card
        title="Recent calls"
        action={<Choice label="Calls" options={['All', 'Failed']} value={filter} onChange={setFilter} />}
      >
        {rows.length > 0 ? (
          <Calls rows={rows} hasManyServers={hasManyServers} />
        ) : (
          <Empty title={filter === 'All' ? 'No calls yet' : 'No call has failed'}>
            Calls from agents and from the playground show here.
          </Empty>
        )}
      </Card>
    </>
  )
}
