import type { JSX } from 'preact'
import type { ServerView } from '../api.ts'
import { Card } from '../parts/card.tsx'
import { Code } from '../parts/code.tsx'
import { Copy } from '../parts/copy.tsx'
import { Empty } from '../parts/notice.tsx'
import { snippetsFor } from './snippets.ts'

const ACCESS = {
  open: 'It asks for no credentials.',
  key: 'It needs a key in place of YOUR_KEY; "ferrule key" makes one.',
  oauth: 'Clients sign in with OAuth when they first connect.',
}

export function Connect({ server }: { server: ServerView }): JSX.Element {
  const { url, access } = server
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
      <p class="lead">Any MCP client that speaks Streamable HTTP can use this address. {ACCESS[access]}</p>
      <p class="card address">
        <code>{url}</code>
        <Copy text={url} />
      </p>
      <div class="snippets">
        {snippetsFor(server, url).map(({ client, where, text }) => (
          <Card key={client} title={client} note={where} action={<Copy text={text} />}>
            <Code text={text} />
          </Card>
        ))}
      </div>
    </>
  )
}
