import type { JSX } from 'preact'
import { describeCost } from '../../src/base/text.ts'
import { type Overview, type Report, type ServerView, useApi } from '../api.ts'
import { formatMoment, formatSize } from '../format.ts'
import { Card } from '../parts/card.tsx'
import { Notice } from '../parts/notice.tsx'
import { linkTo } from '../route.ts'
import { Diagnostics } from './diagnostics.tsx'

const ACCESS = { open: 'Open', key: 'Key', oauth: 'OAuth' }

function LastReload({ lastReload }: Pick<Overview, 'lastReload'>): JSX.Element {
  if (!lastReload) {
    return (
      <Notice tone="plain">
        Nothing has been reloaded since the start. Ferrule follows changes to the config and the documents.
      </Notice>
    )
  }
  const when = formatMoment(lastReload.at)
  if (lastReload.problems.length === 0) return <Notice tone="good">The last reload, on {when}, succeeded.</Notice>
  return (
    <Notice tone="bad">
      The last reload, on {when}, failed. The last good state is still served.
      {lastReload.problems.map((problem) => (
        <code key={problem}>{problem}</code>
      ))}
    </Notice>
  )
}

function Servers({ servers }: Pick<Overview, 'servers'>): JSX.Element {
  return (
    <Card title="Servers">
      <table>
        <thead>
          <tr>
            <th>Name</th>
            <th>Address</th>
            <th>Access</th>
            <th>Discovery</th>
            <th class="number">Tools</th>
          </tr>
        </thead>
        <tbody>
          {servers.map(({ name, url, access, isSearched, toolCount }) => (
            <tr key={name}>
              <td>
                <a href={linkTo('status', name)}>{name}</a>
              </td>
              <td>
                <code>{url ?? 'stdio'}</code>
              </td>
              <td>{ACCESS[access]}</td>
              <td>{isSearched ? 'Search' : 'List'}</td>
              <td class="number">{toolCount.toLocaleString('en')}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  )
}

function Sizes({ server, report: { listSize, largest } }: { server: ServerView; report: Report }): JSX.Element {
  return (
    <Card title="Largest tools" note={`tools/list is ${describeCost(listSize)}`}>
      <table class="sizes">
        <tbody>
          {largest.map(({ name, size }) => (
            <tr key={name}>
              <td>
                <a href={linkTo('tools', server.name, name)}>{name}</a>
              </td>
              <td>
                <progress aria-label="Size" value={size} max={largest[0]?.size} />
              </td>
              <td class="number">{formatSize(size)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  )
}

export function Status({ overview, server }: { overview: Overview; server: ServerView }): JSX.Element {
  const { data: report, error } = useApi<Report>(`report?server=${server.name}`, { revision: overview.lastReload?.at })
  return (
    <>
      <h1>Status</h1>
      <p class="lead">
        Ferrule {overview.version}, running since {formatMoment(overview.startedAt)}.
      </p>
      <LastReload lastReload={overview.lastReload} />
      <Servers servers={overview.servers} />
      {report?.apis.map((api) => (
        <Diagnostics key={api.name} api={api} />
      ))}
      {report ? <Sizes server={server} report={report} /> : <p class="muted">{error ?? 'Checking every tool…'}</p>}
    </>
  )
}
