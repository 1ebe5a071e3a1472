// The resources and prompts that a server passes on from its MCP sources.
import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { messageOf } from '../../src/base/error.ts'
import { ask, type ServerView } from '../api.ts'
import { Card } from '../parts/card.tsx'
import { Notice } from '../parts/notice.tsx'
import { Block, type ContentBlock } from '../playground/block.tsx'
import { Input } from '../playground/input.tsx'

/** A resource, a template or a prompt. */
interface Entry {
  name: string
  description?: string
  uri?: string
  uriTemplate?: string
  arguments?: { name: string; description?: string; required?: boolean }[]
}

interface Contents {
  contents?: ContentBlock['resource'][]
  messages?: { role: string; content: ContentBlock }[]
}

const LISTS = [
  { title: 'Resources', method: 'resources/list', member: 'resources' },
  { title: 'Templates', method: 'resources/templates/list', member: 'resourceTemplates' },
  { title: 'Prompts', method: 'prompts/list', member: 'prompts' },
]
const METHOD_NOT_FOUND = -32601

/** Returns nothing if the server has no such method, and rejects with any other error of the server's. */
async function request<T>(server: string, method: string, params: object = {}): Promise<T | undefined> {
  const { message } = await ask<{ message: string }>('resources', { server, method, params })
  const { result, error } = JSON.parse(message)
  if (error && error.code !== METHOD_NOT_FOUND) throw new Error(error.message)
  return result
}

function Reader({ server, entry }: { server: string; entry: Entry }): JSX.Element {
  const { name, uri, uriTemplate } = entry
  const address = uri ?? uriTemplate
  const inputs = uriTemplate ? [{ name: 'uri', description: 'Fill in its variables.' }] : (entry.arguments ?? [])
  const [values, setValues] = useState<Record<string, string>>(address ? { uri: address } : {})
  const [{ contents = [], messages = [], error }, setRead] = useState<Contents & { error?: string }>({})

  async function read(event: Event): Promise<void> {
    event.preventDefault()
    const given = Object.fromEntries(Object.entries(values).filter(([, value]) => value))
    const reading = address
      ? request<Contents>(server, 'resources/read', given)
      : request<Contents>(server, 'prompts/get', { name, arguments: given })
    setRead((await reading.catch((failure) => ({ error: messageOf(failure) }))) ?? {})
  }

  return (
    <form onSubmit={read}>
      {inputs.map(({ name, description, required }: NonNullable<Entry['arguments']>[number]) => (
        <Input
          key={name}
          field={{ name, key: name, place: name, type: 'string', description, isRequired: required }}
          value={values[name] ?? ''}
          onChange={(value) => setValues({ ...values, [name]: value })}
        />
      ))}
      <button type="submit">
        {address ? 'Read' : 'Get'}
        <span class="unseen"> {name}</span>
      </button>
      {error && <Notice tone="bad">{error}</Notice>}
      {contents.map((resource, index) => (
        <Block key={index} block={{ type: 'resource', resource }} name={name} />
      ))}
      {messages.map(({ role, content }, index) => (
        <div key={index}>
          <p class="muted">{role}</p>
          <Block block={content} name={name} />
        </div>
      ))}
    </form>
  )
}

function Row({ server, entry }: { server: string; entry: Entry }): JSX.Element {
  const [isOpen, setOpen] = useState(false)
  return (
    <details class="entry" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <strong>{entry.name}</strong> <code>{entry.uri ?? entry.uriTemplate}</code>
        <span class="muted">{entry.description}</span>
      </summary>
      {isOpen && <Reader server={server} entry={entry} />}
    </details>
  )
}

interface Props {
  server: ServerView
  revision: number | undefined
}

function List({ server: { name }, revision, title, method, member }: Props & (typeof LISTS)[number]): JSX.Element {
  const [{ entries, error }, setList] = useState<{ entries?: Entry[]; error?: string }>({})
  useEffect(() => {
    request<Record<string, Entry[]>>(name, method).then(
      (result) => setList({ entries: result?.[member] ?? [] }),
      (failure) => setList({ error: messageOf(failure) }),
    )
  }, [name, revision, method, member])
  return (
    <Card title={title}>
      {!entries?.length && <p class="aside">{error ?? (entries ? 'There are none.' : 'Loading…')}</p>}
      {entries?.map((entry) => (
        <Row key={entry.uri ?? entry.uriTemplate ?? entry.name} server={name} entry={entry} />
      ))}
    </Card>
  )
}

export function Resources(props: Props): JSX.Element {
  return (
    <>
      <h1>Resources and prompts</h1>
      <p class="lead">What this server passes on from its MCP sources, beside their tools.</p>
      {LISTS.map((list) => (
        <List key={list.method} {...props} {...list} />
      ))}
    </>
  )
}
