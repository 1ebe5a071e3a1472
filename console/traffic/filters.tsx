import type { JSX } from 'preact'
import { useId } from 'preact/hooks'
import type { CallFilter, CallRow, Overview } from '../api.ts'

/** With `since`, the calls come from the audit. */
export type Filter = CallFilter & { since?: string }

interface Props {
  overview: Overview
  filter: Filter
  /** Their names are suggested. */
  rows: CallRow[]
  onChange(filter: Filter): void
}

const OUTCOMES = ['failed', 'ok', 'error', 'waiting', 'denied', 'cancelled', 'rate_limited']
const SPANS = { '1h': 'last hour', '24h': 'last day', '7d': 'last week', '30d': 'last 30 days', '3650d': 'all of it' }

export function Filters({ overview, filter, rows, onChange }: Props): JSX.Element {
  const id = useId()
  const control = (key: keyof Filter): object => ({
    id: `${id}-${key}`,
    value: filter[key] ?? '',
    onInput: (event: Event) => onChange({ ...filter, [key]: (event.currentTarget as HTMLInputElement).value }),
  })
  const known = (key: keyof CallFilter): string[] => rows.flatMap((row) => row[key] ?? [])
  const options = (names: (string | undefined)[]): JSX.Element[] =>
    [...new Set(names)].flatMap((name) => (name ? <option key={name}>{name}</option> : []))

  const text = (label: string, key: keyof CallFilter): JSX.Element => (
    <div>
      <label for={`${id}-${key}`}>{label}</label>
      <input {...control(key)} type="search" placeholder="Any" list={`${id}-${key}s`} autocomplete="off" />
      <datalist id={`${id}-${key}s`}>{options(known(key))}</datalist>
    </div>
  )
  const choice = (label: string, key: keyof Filter, none: string, others: JSX.Element[]): JSX.Element => (
    <div>
      <label for={`${id}-${key}`}>{label}</label>
      <select {...control(key)}>
        <option value="">{none}</option>
        {others}
      </select>
    </div>
  )
  const spans = Object.entries(SPANS).map(([span, label]) => (
    <option key={span} value={span}>
      Audit, {label}
    </option>
  ))
  return (
    <search class="filters">
      {overview.hasAudit && choice('Source', 'since', 'Live', spans)}
      {text('Consumer', 'consumer')}
      {text('Person', 'person')}
      {choice('On server', 'server', 'Any', options([...overview.servers.map(({ name }) => name), filter.server]))}
      {text('Tool', 'tool')}
      {choice('Outcome', 'outcome', 'Any', options([...OUTCOMES, ...known('outcome').sort(), filter.outcome]))}
    </search>
  )
}
