import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { ask, type ToolRow, useApi, withQuery } from '../api.ts'
import { plural } from '../format.ts'
import { Method } from '../parts/badge.tsx'
import { linkTo } from '../route.ts'

/** Rows are drawn this many at a time, as the list is scrolled, which keeps typing quick among thousands. */
const BATCH = 60

/** The list is one stop for Tab, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
  if (!step) return
  event.preventDefault()
  const stops = Array.from((event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>('input, a'))
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus()
}

interface Props {
  server: string
  rows: ToolRow[]
  chosen: string
  revision: number | undefined
}

export function ToolList({ server, rows, chosen, revision }: Props): JSX.Element {
  const [query, setQuery] = useState('')
  const input = useRef<HTMLInputElement>(null)
  const pathFor = (search: string): string => withQuery('tools', { server, search })
  const { data: ranked = rows } = useApi<ToolRow[]>(query ? pathFor(query) : undefined, { revision, keepsLast: true })
  const found = query ? ranked : rows
  const [drawn, setDrawn] = useState(() => rows.findIndex(({ name }) => name === chosen) + BATCH)
  const shown = found.slice(0, drawn)
  const tabStop = shown.find(({ name }) => name === chosen) ?? shown[0]

  function onSearch(text: string): void {
    setQuery(text)
    setDrawn(BATCH)
  }

  /** The list may still show an earlier query's tools. */
  async function openFirst(search: string): Promise<void> {
    const [first] = await ask<ToolRow[]>(pathFor(search)).catch(() => found)
    if (first) location.assign(linkTo('tools', server, first.name))
  }

  function drawAhead({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop < 2 * clientHeight) setDrawn(shown.length + BATCH)
  }

  useEffect(() => {
    document.querySelector('.tool-list [aria-current]')?.scrollIntoView({ block: 'nearest' })
    function onKey(event: KeyboardEvent): void {
      if (event.key !== '/' || (event.target as Element).matches('input, textarea, select')) return
      event.preventDefault()
      input.current?.select()
    }
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])

  return (
    <nav class="tool-list" aria-label="Tools" onKeyDown={moveFocus}>
      <div class="search">
        <input
          ref={input}
          type="search"
          aria-label="Search tools"
          placeholder="Search tools"
          onInput={(event) => onSearch(event.currentTarget.value)}
          onKeyDown={({ key, currentTarget }) => key === 'Enter' && openFirst(currentTarget.value)}
        />
        {!query && <kbd>/</kbd>}
      </div>
      <p class="count" role="status">
        {query && `${found.length.toLocaleString('en')} of `}
        {plural(rows.length, 'tool')}
      </p>
      <div class="rows" key={query} onScroll={(event) => drawAhead(event.currentTarget)}>
        {shown.map((row) => (
          <a
            key={row.name}
            href={linkTo('tools', server, row.name)}
            title={row.name}
            tabIndex={row === tabStop ? 0 : -1}
            aria-current={row.name === chosen ? 'page' : undefined}
          >
            <span class="name">{row.name}</span>
            <Method name={row.route?.method ?? (row.api ? 'MCP' : '')} />
            <span class="summary">{row.summary}</span>
          </a>
        ))}
      </div>
    </nav>
  )
}
