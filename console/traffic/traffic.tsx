import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { type CallList, type Overview, type ServerView, type TrafficView, useApi, withQuery } from '../api.ts'
import { formatMs, plural } from '../format.ts'
import { Card } from '../parts/card.tsx'
import { Empty, Notice } from '../parts/notice.tsx'
import { linkTo, replaceAddress } from '../route.ts'
import { Calls } from './calls.tsx'
import { Chart } from './chart.tsx'
import { type Filter, Filters } from './filters.tsx'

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

function cutOf({ calls, total, dropped = 0 }: CallList & { dropped?: number }): string {
  const cut = total > calls.length && `This shows ${calls.length} of the ${plural(total, 'call')} that match.`
  const gone =
    dropped > 0 && `${plural(dropped, 'older call')} ${dropped === 1 ? 'is' : 'are'} no longer kept in memory.`
  return [cut, gone].filter(Boolean).join(' ')
}

interface Props {
  overview: Overview
  server: ServerView
  filter: Filter
}

export function Traffic({ overview, server, filter }: Props): JSX.Element {
  const [isPaused, setPaused] = useState(false)
  const isAudit = overview.hasAudit && Boolean(filter.since)
  const { data: list, error } = useApi<CallList | TrafficView>(withQuery(isAudit ? 'history' : 'traffic', filter), {
    everyMs: isAudit ? undefined : 1000,
    isPaused: isPaused && !isAudit,
    keepsLast: !isAudit,
  })
  const cut = list && cutOf(list)

  const change = (next: Filter): void => replaceAddress(withQuery(linkTo('traffic', server.name), next))

  const pause = (
    <button type="button" class="quiet" onClick={() => setPaused(!isPaused)}>
      {isPaused ? 'Resume' : 'Pause'}
    </button>
  )
  return (
    <>
      <h1>Traffic</h1>
      <p class="lead">
        {isAudit
          ? 'Calls to every server, as the audit has them.'
          : 'Calls to every server of this process, as they happen. Arguments and bodies are not kept.'}
      </p>
      {list && 'periods' in list && <Charts traffic={list} />}
      <Filters overview={overview} filter={filter} rows={list?.calls ?? []} onChange={change} />
      {isAudit && error && <Notice tone="bad">{error.message}</Notice>}
      <Card
        title={isAudit ? 'Calls in the audit' : 'Recent calls'}
        note={isPaused && !isAudit && 'Paused'}
        action={!isAudit && pause}
      >
        {cut && <p class="aside">{cut}</p>}
        {!list && !error && <p class="aside">Searching…</p>}
        {list?.calls.length === 0 && (
          <Empty title={withQuery('', filter) ? 'No call matches' : 'No calls yet'}>
            Calls from agents and from the playground show here.
          </Empty>
        )}
        {list && list.calls.length > 0 && (
          <Calls rows={list.calls} hasManyServers={overview.servers.length > 1} onOpen={() => setPaused(true)} />
        )}
      </Card>
    </>
  )
}
