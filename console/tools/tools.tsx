import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { type ServerView, type ToolRow, type ToolView, useApi, withQuery } from '../api.ts'
import { Choice } from '../parts/choice.tsx'
import { Empty } from '../parts/notice.tsx'
import { Playground } from '../playground/playground.tsx'
import { Definition, Heading } from './definition.tsx'
import { ToolList } from './tool-list.tsx'

const TABS = ['Playground', 'Definition'] as const

interface Props {
  server: ServerView
  chosen: string | undefined
  revision: number | undefined
}

export function Tools({ server, chosen, revision }: Props): JSX.Element | null {
  const { data: rows } = useApi<ToolRow[]>(`tools?server=${server.name}`, { revision })
  if (!rows) return null
  const name = chosen ?? rows[0]?.name
  if (!name) return <Empty title="This server has no tools">The Status view says what was skipped, and why.</Empty>
  return (
    <>
      <ToolList server={server.name} rows={rows} chosen={name} revision={revision} />
      <Detail server={server} chosen={name} revision={revision} />
    </>
  )
}

function Detail({ server, chosen, revision }: Props): JSX.Element | null {
  const { data: tool, error } = useApi<ToolView>(withQuery('tool', { server: server.name, name: chosen }), { revision })
  const [tab, setTab] = useState<(typeof TABS)[number]>('Playground')
  if (error?.status === 404 || (error && !tool)) return <Empty title={chosen ?? ''}>{error.message}</Empty>
  if (!tool) return null
  return (
    <article class="detail" key={tool.name}>
      <Heading tool={tool} />
      <Choice label="Section" look="tabs" options={TABS} value={tab} onChange={setTab} />
      <div class="section" hidden={tab !== 'Playground'}>
        <Playground server={server} tool={tool} />
      </div>
      {tab === 'Definition' && <Definition tool={tool} />}
    </article>
  )
}
