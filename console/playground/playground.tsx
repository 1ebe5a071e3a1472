import type { JSX } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { Attempt, ServerView, ToolView } from '../api.ts'
import { parseExact } from '../json.ts'
import { Card } from '../parts/card.tsx'
import { Choice } from '../parts/choice.tsx'
import { Notice } from '../parts/notice.tsx'
import { Arguments } from './arguments.tsx'
import { useLastCall } from './call.ts'
import { Confirmation } from './confirmation.tsx'
import {
  argumentsOf,
  type Draft,
  type Editor,
  EMPTY_DRAFT,
  filesIn,
  inEditor,
  isWellFormed,
  storablePart,
} from './draft.ts'
import { type Field, fieldNamedIn, fieldsOf, type Schema } from './fields.ts'
import { Input } from './input.tsx'
import { Panes } from './panes.tsx'
import { useKept } from './storage.ts'

const SELECT: Field = {
  name: 'select',
  key: 'select',
  place: 'select',
  type: 'JMESPath',
  description: "Cuts the answer's data down, as an agent can.",
  placeholder: 'items[].{id: id, name: name}',
}

function useFields({ definition, kind }: ToolView): Field[] {
  return useMemo(() => {
    const fields = fieldsOf(parseExact<{ inputSchema: Schema }>(definition).inputSchema)
    return fields.map((field) => (kind === 'script' && field.name === 'code' ? { ...field, type: 'script' } : field))
  }, [definition, kind])
}

export function Playground({ server, tool }: { server: ServerView; tool: ToolView }): JSX.Element {
  const key = `${server.name}/${tool.name}`
  const fields = useFields(tool)
  const [draft, setDraft] = useKept<Draft>(`draft ${key}`, EMPTY_DRAFT, (all) => storablePart(all, fields))
  // These stay from one tool to the next, as they would for an agent. Any of them may be a secret.
  const [headers, setHeaders] = useKept<Record<string, string>>(`headers ${server.name}`, {}, () => ({}))
  const [warning, setWarning] = useState<string>()
  const call = useLastCall(key)
  const { attempt, transcript, error, isBusy } = call.state
  const typed: Attempt = {
    server: server.name,
    tool: tool.name,
    arguments: argumentsOf(draft, fields),
    select: tool.via && draft.select,
    headers,
  }

  function run(action: 'call' | 'preview'): void {
    const isReady = isWellFormed(draft, fields)
    setWarning(isReady ? undefined : 'Some of the JSON is not valid, so nothing was sent.')
    if (isReady) call.start(action, typed, action === 'call' && tool.isReadOnly)
  }

  function submit(event: Event): void {
    event.preventDefault()
    run('call')
  }

  function switchTo(editor: Editor): void {
    const next = inEditor(editor, draft, fields)
    setWarning(next ? undefined : 'The form cannot hold this text without changing it.')
    if (next) setDraft(() => next)
  }

  // A complaint is about the arguments as they were sent.
  const problem = attempt?.arguments === typed.arguments ? transcript?.problem : undefined
  const field = problem === undefined ? undefined : fieldNamedIn(problem, fields)
  const notice = warning ?? error ?? problem
  return (
    <div class="playground" data-kind={tool.kind}>
      <form
        onSubmit={submit}
        onInput={() => setWarning(undefined)}
        onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(event)}
      >
        <Card
          title="Arguments"
          action={<Choice label="Editor" options={['Form', 'JSON']} value={draft.editor} onChange={switchTo} />}
        >
          {server.callerHeaders.map((name) => (
            <Input
              key={name}
              field={{ name, key: name, place: name, type: "caller's header" }}
              value={headers[name] ?? ''}
              onChange={(value) => setHeaders((last) => ({ ...last, [name]: value }))}
            />
          ))}
          <Arguments
            fields={fields}
            draft={draft}
            maxRequestSize={server.maxRequestSize}
            fault={field && { field, message: `${problem}` }}
            onChange={setDraft}
          />
          {tool.via && (
            <Input
              field={SELECT}
              value={draft.select ?? ''}
              onChange={(select) => setDraft((last) => ({ ...last, select }))}
            />
          )}
        </Card>
        <footer>
          <button type="submit" class="primary" title="Ctrl+Enter" aria-disabled={isBusy}>
            {isBusy ? 'Waiting…' : 'Call'}
          </button>
          {transcript?.state === 'waiting' && (
            <button type="button" onClick={() => call.cancel()}>
              Cancel the call
            </button>
          )}
          {(tool.kind === 'http' || tool.kind === 'mcp') && transcript?.state !== 'waiting' && (
            <button type="button" onClick={() => run('preview')}>
              Preview
            </button>
          )}
          {notice && <Notice tone="bad">{notice}</Notice>}
          {transcript?.state === 'previewed' &&
            transcript.rules?.map((rule) => (
              <Notice key={rule} tone="plain">
                The rule {rule}
              </Notice>
            ))}
        </footer>
      </form>
      <Panes tool={tool} call={call.state} />
      {attempt && transcript?.state === 'unconfirmed' && (
        <Confirmation
          transcript={transcript}
          args={attempt.arguments}
          files={Object.values(filesIn(draft))}
          onAnswer={(isConfirmed) =>
            isConfirmed ? call.start('call', { ...attempt, isConfirmed }, true) : call.dismiss()
          }
        />
      )}
    </div>
  )
}
