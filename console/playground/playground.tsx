import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { messageOf } from '../../src/base/error.ts'
import { type Attempt, ask, type ServerView, type ToolView, type Transcript } from '../api.ts'
import { Card } from '../parts/card.tsx'
import { Notice } from '../parts/notice.tsx'
import { useArguments } from './arguments.tsx'
import { Confirmation } from './confirmation.tsx'
import { Input } from './input.tsx'
import { Panes } from './panes.tsx'

interface Props {
  server: ServerView
  tool: ToolView
  headers: Record<string, string>
  onHeaders(headers: Record<string, string>): void
}

interface Outcome {
  attempt?: Attempt
  transcript?: Transcript
  error?: string
  isBusy?: boolean
}

export function Playground({ server, tool, headers, onHeaders }: Props): JSX.Element {
  const { json, modes, editor } = useArguments(tool)
  const [{ attempt, transcript, error, isBusy }, setOutcome] = useState<Outcome>({})
  const typed: Attempt = { server: server.name, tool: tool.name, arguments: json, headers }

  async function run(action: 'call' | 'preview', attempt: Attempt): Promise<void> {
    if (isBusy) return
    setOutcome({ isBusy: true, transcript: transcript && { ...transcript, needsConfirmation: false } })
    try {
      setOutcome({ attempt, transcript: await ask<Transcript>(action, attempt) })
    } catch (error) {
      setOutcome({ error: messageOf(error) })
    }
  }

  function submit(event: Event): void {
    event.preventDefault()
    run('call', typed)
  }

  const problem = error ?? transcript?.problem
  return (
    <div class="playground" aria-busy={isBusy}>
      <form
        onSubmit={submit}
        onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(event)}
      >
        <Card title="Arguments" action={modes}>
          {server.callerHeaders.map((name) => (
            <Input
              key={name}
              field={{ name, type: "caller's header" }}
              value={headers[name] ?? ''}
              onChange={(value) => onHeaders({ ...headers, [name]: value })}
            />
          ))}
          {editor}
        </Card>
        <footer>
          <button type="submit" class="primary" title="Ctrl+Enter">
            {isBusy ? 'Waiting…' : 'Call'}
          </button>
          {tool.route && (
            <button type="button" onClick={() => run('preview', typed)}>
              Preview
            </button>
          )}
          {problem && <Notice tone="bad">{problem}</Notice>}
        </footer>
      </form>
      <Panes transcript={transcript} />
      {attempt && transcript?.needsConfirmation && (
        <Confirmation
          transcript={transcript}
          onAnswer={(isConfirmed) =>
            isConfirmed ? run('call', { ...attempt, isConfirmed }) : setOutcome({ transcript })
          }
        />
      )}
    </div>
  )
}
