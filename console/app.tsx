import type { JSX } from 'preact'
import { type Overview, type ServerView, useApi } from './api.ts'
import { Connect } from './connect/connect.tsx'
import { Empty, Notice, type Tone } from './parts/notice.tsx'
import { linkTo, useRoute } from './route.ts'
import { Status } from './status/status.tsx'
import { Tools } from './tools/tools.tsx'
import { Traffic } from './traffic/traffic.tsx'

const VIEWS = { tools: 'Tools', traffic: 'Traffic', status: 'Status', connect: 'Connect' }

type View = keyof typeof VIEWS

interface BarProps {
  overview: Overview
  view: View
  server: ServerView
  isOnline: boolean
}

function healthOf({ lastReload }: Overview, isOnline: boolean): [tone: Tone, health: string] {
  if (!isOnline) return ['bad', 'Offline']
  return lastReload?.problems.length ? ['warn', 'Reload failed'] : ['good', 'Serving']
}

function TopBar({ overview, view, server, isOnline }: BarProps): JSX.Element {
  const [tone, health] = healthOf(overview, isOnline)
  return (
    <header class="top-bar">
      <div class="brand">
        <img src="/icon.svg" alt="" width="24" height="24" />
        <strong>Ferrule</strong>
        {overview.servers.length > 1 ? (
          <select
            aria-label="Server"
            value={server.name}
            onChange={(event) => location.assign(linkTo(view, event.currentTarget.value))}
          >
            {overview.servers.map(({ name }) => (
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
        {Object.entries(VIEWS).map(([key, label]) => (
          <a key={key} href={linkTo(key, server.name)} aria-current={key === view ? 'page' : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <a class={`health ${tone}`} href={linkTo('status', server.name)}>
        {health}
      </a>
    </header>
  )
}

export function App(): JSX.Element | null {
  const { data: overview, error } = useApi<Overview>('overview', { everyMs: 2000 })
  const [viewName = '', serverName, toolName] = useRoute()
  if (!overview) return error ? <Empty title="The console cannot open">{error}</Empty> : null
  const view = Object.hasOwn(VIEWS, viewName) ? (viewName as View) : 'tools'
  const server = overview.servers.find(({ name }) => name === serverName) ?? (overview.servers[0] as ServerView)
  const revision = overview.lastReload?.at
  return (
    <>
      <TopBar overview={overview} view={view} server={server} isOnline={!error} />
      {error && <Notice tone="bad">{error}</Notice>}
      <main key={`${view} ${server.name}`} class={view === 'tools' ? 'tools' : 'page'}>
        {view === 'tools' && <Tools server={server} chosen={toolName} revision={revision} />}
        {view === 'traffic' && <Traffic hasManyServers={overview.servers.length > 1} />}
        {view === 'status' && <Status overview={overview} server={server} />}
        {view === 'connect' && <Connect server={server} />}
      </main>
    </>
  )
}
