import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { Exchange, HttpView, Transcript } from '../api.ts'
import { formatMs, formatSize } from '../format.ts'
import { Badge, Method, toneOfStatus } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'
import { Choice } from '../parts/choice.tsx'
import { Code } from '../parts/code.tsx'
import { Copy } from '../parts/copy.tsx'
import { Result } from './result.tsx'

export function RequestLine({ request: { method, url } }: Pick<Exchange, 'request'>): JSX.Element {
  return (
    <p class="start-line">
      <Method name={method} /> {url}
    </p>
  )
}

function Http({ message: { headers, text, size }, isRaw }: { message: HttpView; isRaw: boolean }): JSX.Element {
  return (
    <>
      <pre class="code headers">
        {headers.map(([name, value]) => [
          <span key={name} class="muted">
            {name}:{' '}
          </span>,
          `${value}\n`,
        ])}
      </pre>
      {text ? (
        <Code text={text} isRaw={isRaw} />
      ) : (
        <p class="aside">{size ? `${formatSize(size)} that is not UTF-8 text` : 'No body'}</p>
      )}
    </>
  )
}

function summaryOf(transcript: Transcript | undefined): string {
  if (!transcript) return 'Call the tool to see each step.'
  if (!transcript.answer) return 'A preview. Nothing was sent.'
  return `Answered in ${formatMs(transcript.answer.milliseconds)}.`
}

/** The four steps of a call: what goes out is on top, and what comes back is below it. */
export function Panes({ transcript }: { transcript: Transcript | undefined }): JSX.Element {
  const [look, setLook] = useState<'Formatted' | 'Raw'>('Formatted')
  const isRaw = look === 'Raw'
  const { message, answer, exchanges = [] } = transcript ?? {}
  const [first, last] = [exchanges[0]?.request, exchanges.at(-1)?.reply]
  const aside = (before: string, unsent: string): JSX.Element => <p class="aside">{transcript ? unsent : before}</p>
  return (
    <div class="panes">
      <div class="summary">
        <p role="status">{summaryOf(transcript)}</p>
        <Choice label="Text" options={['Formatted', 'Raw']} value={look} onChange={setLook} />
      </div>
      <Card step={1} title="MCP call" action={message && <Copy text={message} />}>
        {message ? <Code text={message} isRaw={isRaw} /> : <p class="aside">What the agent sends.</p>}
      </Card>
      <Card step={2} title="HTTP request" action={first && <Copy label="Copy as curl" text={first.curl} />}>
        {exchanges.map(({ request }, index) => (
          <div class="hop" key={index}>
            <RequestLine request={request} />
            <Http message={request} isRaw={isRaw} />
          </div>
        ))}
        {!first && aside('What the backend gets, with secrets masked.', 'There is no request.')}
      </Card>
      <Card
        step={3}
        title="HTTP reply"
        note={last && formatSize(last.size)}
        action={last?.text && <Copy text={last.text} />}
      >
        {exchanges.map(
          ({ reply }, index) =>
            answer && (
              <div class="hop" key={index}>
                <p class="start-line">
                  {reply ? (
                    <Badge tone={toneOfStatus(reply.status)}>
                      {reply.status} {reply.statusText}
                    </Badge>
                  ) : (
                    <Badge tone="bad">No reply</Badge>
                  )}
                </p>
                {reply && <Http message={reply} isRaw={isRaw} />}
              </div>
            ),
        )}
        {!(answer && first) && aside('What the backend answers.', 'Nothing was sent.')}
      </Card>
      {answer ? (
        <Result answer={answer} isRaw={isRaw} />
      ) : (
        <Card step={4} title="Tool result">
          {aside('What the agent sees.', 'Nothing was sent.')}
        </Card>
      )}
    </div>
  )
}
