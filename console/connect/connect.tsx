import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { snippetsFor } from '../../src/admin/snippets.ts'
import type { AccessMethod, ServerView } from '../api.ts'
import { WAYS_IN } from '../format.ts'
import { Card } from '../parts/card.tsx'
import { Choice } from '../parts/choice.tsx'
import { Code } from '../parts/code.tsx'
import { Copy } from '../parts/copy.tsx'
import { Empty, Notice } from '../parts/notice.tsx'

const EXPLANATIONS: Record<AccessMethod, string> = {
  open: 'These settings send no credentials, so they reach only the tools that need no scope.',
  key: 'Put a key in the place of YOUR_KEY. "ferrule key" makes one.',
  oauth: 'Clients get an access token from your issuer when they first connect.',
  sign_in: 'Each person signs in through the gateway when their client first connects.',
}

/** A server that flags describe has no name of its own, so it takes the first word of its API's title. */
function nameFor({ name, path, title }: ServerView): string {
  return (path === '/mcp' && /[a-z\d]+/.exec(title.toLowerCase())?.[0]) || name
}

export function Connect({ server }: { server: ServerView }): JSX.Element {
  const { url, accessMethods, callerHeaders } = server
  const [chosen, setChosen] = useState<string>()
  const way = accessMethods.find((one) => WAYS_IN[one] === chosen) ?? accessMethods[0] ?? 'key'
  if (!url) {
    return (
      <Empty title="This gateway speaks on stdio">
        The client that started it is connected. For an address that other clients can use, start it without --stdio.
      </Empty>
    )
  }
  return (
    <>
      <h1>Connect</h1>
      <p class="lead">Any MCP client that speaks Streamable HTTP can use this address.</p>
      <p class="card address">
        <code>{url}</code>
        <Copy what="the address" text={url} />
      </p>
      {accessMethods.length === 0 && (
        <Notice tone="warn">Nobody can call this server yet: no consumer with a key subscribes to it.</Notice>
      )}
      <div class="ways">
        {accessMethods.length > 1 && (
          <Choice
            label="Way in"
            options={accessMethods.map((one) => WAYS_IN[one])}
            value={WAYS_IN[way]}
            onChange={setChosen}
          />
        )}
        <p class="muted">
          {way === 'open' && accessMethods.length === 1 ? 'It asks for no credentials.' : EXPLANATIONS[way]}
        </p>
      </div>
      <div class="snippets">
        {snippetsFor({ name: nameFor(server), url, way, callerHeaders }).map(({ client, where, text, next }) => (
          <Card key={client} title={client} note={where} action={<Copy what={`for ${client}`} text={text} />}>
            <Code text={text} />
            {next && <p class="aside">{next}</p>}
          </Card>
        ))}
      </div>
    </>
  )
}
