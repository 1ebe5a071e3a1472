import type { JSX } from 'preact'
import { describeCost } from '../../src/base/text.ts'
import { type Overview, type Report, type ServerView, useApi } from '../api.ts'
import { formatMoment, formatSize, plural, WAYS_IN } from '../format.ts'
import { Card } from '../parts/card.tsx'
import { linkTo } from '../route.ts'
import { ApiCard } from './api-card.tsx'
import { LastReload } from './edit.tsx'

function Servers({ servers }: Pick<Overview, 'servers'>): JSX.Element {
  return (
    <Card title="Servers">
      <table class="stacked">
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
          {servers.map(({ name, url, accessMethods, isSearched, toolCount }) => (
            <tr key={name}>
              <td>
                <a href={linkTo('status', name)}>{name}</a>
              </td>
              <td>
                <code>{url ?? 'stdio'}</code>
              </td>
              <td>{accessMethods.map((way) => WAYS_IN[way]).join(', ') || 'Nobody'}</td>
              <td>{isSearched ? 'Search' : 'List'}</td>
              <td class="number">{plural(toolCount, 'tool')}</td>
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
  const { data: report, error } = useApi<Report>(`report?server=${server.name}`, { revision: overview.reloadedAt })
  return (
    <>
      <h1>Status</h1>
      <p class="lead">
        Ferrule {overview.version}, running since {formatMoment(overview.startedAt)}.
      </p>
      <LastReload overview={overview} />
      <Servers servers={overview.servers} />
      {overview.apis
        .toSorted((a, b) => b.problems.length - a.problems.length)
        .map((api) => (
          <ApiCard key={api.name} api={api} document={report?.apis.find(({ name }) => name === api.name)} />
        ))}
      {report ? (
        <Sizes server={server} report={report} />
      ) : (
        <p class="muted">{error?.message ?? 'Checking every tool…'}</p>
      )}
    </>
  )
}
