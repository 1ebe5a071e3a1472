import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { ToolView, Transcript } from '../api.ts'
import { formatMs, formatSize } from '../format.ts'
import { withShortFiles } from '../json.ts'
import { Card } from '../parts/card.tsx'
import { Choice } from '../parts/choice.tsx'
import { Code } from '../parts/code.tsx'
import { Copy } from '../parts/copy.tsx'
import type { CallState } from './call.ts'
import { Reply, Request } from './http.tsx'
import { InnerCalls } from './inner-calls.tsx'
import { Result } from './result.tsx'

interface PaneProps {
  transcript: Transcript | undefined
  isRaw: boolean
}

const NOTHING_SENT = 'Nothing was sent.'

/** What stands in the place of an answer. */
const NO_ANSWER: Record<Transcript['state'], string> = {
  previewed: NOTHING_SENT,
  unconfirmed: NOTHING_SENT,
  waiting: 'Sent, waiting for the answer.',
  cancelled: 'Cancelled. What was sent by then may have taken effect.',
  answered: 'No request was made.',
}

function summaryOf({ transcript, isBusy, isDisconnected }: CallState): string {
  const lost = isDisconnected
    ? ' The connection to the gateway is lost, and the page keeps asking what became of the call.'
    : ''
  if (!transcript) return isBusy ? `Asking the gateway.${lost}` : 'Call the tool to see each step.'
  const { state, answer } = transcript
  if (answer) return `Answered in ${formatMs(answer.milliseconds)}.`
  return `${state === 'previewed' ? 'A preview. ' : ''}${NO_ANSWER[state]}${lost}`
}

function HttpPanes({ transcript, isRaw }: PaneProps): JSX.Element {
  const { state, exchanges = [] } = transcript ?? {}
  const [first, last] = [exchanges[0]?.request, exchanges.at(-1)?.reply]
  const sent = state === 'previewed' || state === 'unconfirmed' ? [] : exchanges
  const absence = (before: string): JSX.Element => <p class="aside">{state ? NO_ANSWER[state] : before}</p>
  return (
    <>
      <Card step={2} title="HTTP request" action={first && <Copy label="Copy as curl" text={first.curl} />}>
        {exchanges.map((exchange, index) => (
          <Request key={index} {...exchange} isRaw={isRaw} />
        ))}
        {!first && absence('What the backend gets, with secrets masked.')}
      </Card>
      <Card
        step={3}
        title="HTTP reply"
        note={last && formatSize(last.size)}
        action={last?.text && <Copy what="the reply" text={last.text} />}
      >
        {sent.map((exchange, index) => (
          <Reply key={index} {...exchange} isRaw={isRaw} isWaiting={state === 'waiting'} />
        ))}
        {sent.length === 0 && absence('What the backend answers.')}
      </Card>
    </>
  )
}

/** The message and its result alone, since an MCP source's transport may be anything. */
function SourcePanes({ transcript, isRaw }: PaneProps): JSX.Element {
  const { state, exchanges: [exchange] = [] } = transcript ?? {}
  const pane = (step: number, title: string, text: string | undefined, before: string): JSX.Element => (
    <Card step={step} title={title} action={text && <Copy what={`the ${title.toLowerCase()}`} text={text} />}>
      {text ? <Code text={text} isRaw={isRaw} /> : <p class="aside">{state ? NO_ANSWER[state] : before}</p>}
    </Card>
  )
  const failure = state === 'answered' && exchange ? 'It gave no result.' : undefined
  return (
    <>
      {pane(2, 'Forwarded call', exchange?.request.text, 'What the MCP server gets.')}
      {pane(3, "Source's result", exchange?.reply?.text ?? failure, 'What the MCP server answers.')}
    </>
  )
}

/** The steps of a call: what goes out comes first, and what comes back follows. */
export function Panes({ tool, call }: { tool: ToolView; call: CallState }): JSX.Element {
  const [look, setLook] = useState<'Formatted' | 'Raw'>('Formatted')
  const isRaw = look === 'Raw'
  const { transcript } = call
  const { state, message, answer } = transcript ?? {}
  const lastStep = { http: 4, mcp: 4, script: 3, plain: 2 }[tool.kind]
  return (
    <div class="panes" data-kind={tool.kind}>
      <div class="summary">
        <p role="status">{summaryOf(call)}</p>
        <Choice label="Text" options={['Formatted', 'Raw']} value={look} onChange={setLook} />
      </div>
      <Card step={1} title="MCP call" action={message && <Copy what="the MCP call" text={message} />}>
        {message ? (
          <Code text={isRaw ? message : withShortFiles(message)} isRaw={isRaw} />
        ) : (
          <p class="aside">What the agent sends.</p>
        )}
      </Card>
      {tool.kind === 'http' && <HttpPanes transcript={transcript} isRaw={isRaw} />}
      {tool.kind === 'mcp' && <SourcePanes transcript={transcript} isRaw={isRaw} />}
      {tool.kind === 'script' && <InnerCalls transcript={transcript} isRaw={isRaw} />}
      {answer ? (
        <Result step={lastStep} tool={tool.name} answer={answer} isRaw={isRaw} />
      ) : (
        <Card step={lastStep} title="Tool result">
          <p class="aside">{state ? NO_ANSWER[state] : 'What the agent sees.'}</p>
        </Card>
      )}
    </div>
  )
}
