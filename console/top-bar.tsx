import type { JSX } from 'preact'
import type { ServerView } from './api.ts'
import type { Health } from './health.ts'
import { linkTo } from './route.ts'

interface Props {
  servers: ServerView[]
  server: ServerView
  /** Their labels, by their names in the address. */
  views: Record<string, string>
  view: string
  health: Health
}

export function TopBar({ servers, server, views, view, health }: Props): JSX.Element {
  return (
    <header class="top-bar">
      <div class="brand">
        <img src="/icon.svg" alt="" width="24" height="24" />
        <strong>Ferrule</strong>
        {servers.length > 1 ? (
          <select
            aria-label="Server"
            title={server.name}
            value={server.name}
            onChange={(event) => location.assign(linkTo(view, event.currentTarget.value))}
          >
            {servers.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        ) : (
          <span class="server-title" title={server.title}>
            {server.title}
          </span>
        )}
      </div>
      <nav class="tabs" aria-label="Views">
        {Object.entries(views).map(([key, label]) => (
          <a key={key} href={linkTo(key, server.name)} aria-current={key === view ? 'page' : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <a class={`health ${health.tone}`} href={linkTo('status', server.name)}>
        {health.label}
      </a>
    </header>
  )
}
