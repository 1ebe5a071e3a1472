import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import { type ApiError, type ApprovalRow, type Overview, type ServerView, useApi } from './api.ts'
import { Approvals } from './approvals/approvals.tsx'
import { Connect } from './connect/connect.tsx'
import { healthOf } from './health.ts'
import { Empty, Notice } from './parts/notice.tsx'
import { Resources } from './resources/resources.tsx'
import { type Route, useRoute } from './route.ts'
import { Status } from './status/status.tsx'
import { Tools } from './tools/tools.tsx'
import { TopBar } from './top-bar.tsx'
import { Traffic } from './traffic/traffic.tsx'

const POLLING = { everyMs: 1000, timeoutMs: 4000 }

/** Stands in while an edit has taken every server away. */
const NO_SERVER: ServerView = {
  name: '',
  title: '',
  path: '',
  toolCount: 0,
  isSearched: false,
  accessMethods: [],
  hasResources: false,
  callerHeaders: [],
  maxRequestSize: 0,
}

/** `approvals` is absent where no rule asks for any. */
function viewsOf(server: ServerView, approvals: ApprovalRow[] | undefined): Record<string, string> {
  if (server === NO_SERVER) return { status: 'Status', traffic: 'Traffic' }
  return {
    tools: 'Tools',
    ...(server.hasResources && { resources: 'Resources' }),
    traffic: 'Traffic',
    ...(approvals && { approvals: approvals.length > 0 ? `Approvals (${approvals.length})` : 'Approvals' }),
    status: 'Status',
    connect: 'Connect',
  }
}

function Console({
  overview,
  error,
  route,
}: {
  overview: Overview
  error: ApiError | undefined
  route: Route
}): JSX.Element {
  const { servers, reloadedAt: revision } = overview
  const { parts, query } = route
  const [viewName = '', serverName, chosen] = parts
  const server = servers.find(({ name }) => name === serverName) ?? servers[0] ?? NO_SERVER
  const { data: held } = useApi<{ rows?: ApprovalRow[] }>('approvals', POLLING)
  const views = viewsOf(server, held?.rows ?? (viewName === 'approvals' ? [] : undefined))
  const view = Object.hasOwn(views, viewName) ? viewName : (Object.keys(views)[0] as string)
  const health = healthOf(overview, error)
  const place = (view === 'tools' && chosen) || views[view]
  const title = [health.tone !== 'good' && health.label, place, server.name, 'Ferrule'].filter(Boolean).join(' · ')
  useEffect(() => {
    document.title = title
  }, [title])
  return (
    <>
      <TopBar servers={servers} server={server} views={views} view={view} health={health} />
      {health.explanation && <Notice tone="bad">{health.explanation}</Notice>}
      {serverName && serverName !== server.name && <Notice tone="warn">There is no server named {serverName}.</Notice>}
      <main key={`${view} ${server.name}`} class={view === 'tools' ? 'tools' : 'page'}>
        {view === 'tools' && <Tools server={server} chosen={chosen} revision={revision} />}
        {view === 'resources' && <Resources server={server} revision={revision} />}
        {view === 'traffic' && <Traffic overview={overview} server={server} filter={query} />}
        {view === 'approvals' && held && <Approvals rows={held.rows ?? []} chosen={chosen} />}
        {view === 'status' && <Status overview={overview} server={server} />}
        {view === 'connect' && <Connect server={server} />}
      </main>
    </>
  )
}

export function App(): JSX.Element | null {
  const { data: overview, error } = useApi<Overview>('overview', POLLING)
  const route = useRoute()
  if (overview) return <Console overview={overview} error={error} route={route} />
  return error ? <Empty title="The console cannot open">{error.message}</Empty> : null
}
