import type { JSX } from 'preact'
import type { Exchange, HttpView } from '../api.ts'
import { formatSize } from '../format.ts'
import { Badge, Method, toneOfStatus } from '../parts/badge.tsx'
import { Code } from '../parts/code.tsx'

export function RequestLine({ request: { method, url } }: Pick<Exchange, 'request'>): JSX.Element {
  return (
    <p class="start-line">
      <Method name={method} /> {url}
    </p>
  )
}

function Message({ message: { headers, text, size }, isRaw }: { message: HttpView; isRaw: boolean }): JSX.Element {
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

export function Request({ request, isRaw }: Exchange & { isRaw: boolean }): JSX.Element {
  return (
    <div class="hop">
      <RequestLine request={request} />
      <Message message={request} isRaw={isRaw} />
    </div>
  )
}

export function Reply({ reply, isRaw, isWaiting }: Exchange & { isRaw: boolean; isWaiting: boolean }): JSX.Element {
  const absence = isWaiting ? <Badge>Waiting</Badge> : <Badge tone="bad">No reply</Badge>
  return (
    <div class="hop">
      <p class="start-line">
        {reply ? <Badge tone={toneOfStatus(reply.status)}>{`${reply.status} ${reply.statusText}`}</Badge> : absence}
      </p>
      {reply && <Message message={reply} isRaw={isRaw} />}
    </div>
  )
}
