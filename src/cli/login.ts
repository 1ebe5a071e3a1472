import { createServer } from 'node:http'
import { createInterface } from 'node:readline'
import { finished, Writable } from 'node:stream'
import { FerruleError } from '../base/error.ts'
import { didYouMean } from '../base/suggest.ts'
import { port as portSchema } from '../config/values.ts'
import { OAuthFailure, type Tokens } from '../credentials/code-flow.ts'
import { createLocalConnections, localConnections, userFolder } from '../credentials/local-connections.ts'
import { LOCAL_OWNER, type PersonalCredential } from '../credentials/personal.ts'
import { html, sendPage } from '../sign-in/page.ts'
import { listenOn } from '../transport/listen.ts'
import { inspect } from './inspect.ts'

interface LoginFlags {
  config: string
  port: string
  remove?: boolean
}

/** Reads a line for each credential. A terminal does not show what is typed. */
async function* typedLines(): AsyncGenerator<string> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() })
  const lines = createInterface({ input: process.stdin, output, terminal: process.stdin.isTTY })
  try {
    yield* lines
  } finally {
    lines.close()
  }
}

/** OAuth for a native application (RFC 8252): the browser comes back to a port of loopback. */
async function authorize(credential: PersonalCredential, port: number): Promise<Tokens> {
  const flow = await credential.flow()
  const server = createServer()
  const origin = await listenOn(server, { host: '127.0.0.1', port }, '--port')
  try {
    const { url, pending } = await flow.begin(`${origin}/callback`)
    console.error(`Open this link in a browser on this machine:\n\n  ${url}\n`)
    return await new Promise((resolve) => {
      server.on('request', async (request, response) => {
        const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''))
        if (query.get('state') !== pending.state) return void response.writeHead(404).end()
        const tokens = flow.finish(pending, query)
        const title = await tokens.then(
          () => `${credential.setting.api} is connected`,
          () => 'That did not work',
        )
        sendPage(response, { title, body: html`<p>Go back to the terminal.</p>` })
        finished(response, () => resolve(tokens))
      })
    })
  } catch (error) {
    throw error instanceof OAuthFailure
      ? new FerruleError('backend_failed', `The authorization server ${error.message}.`)
      : error
  } finally {
    server.close().closeAllConnections()
  }
}

async function connect(credentials: readonly PersonalCredential[], port: number): Promise<void> {
  const lines = typedLines()
  try {
    for (const credential of credentials) {
      const { api, scheme, destination } = credential.setting
      if (credential.kind === 'paste') console.error(`Paste your ${scheme} for ${destination}, and press Enter:`)
      const tokens =
        credential.kind === 'paste'
          ? credential.readPasted((await lines.next()).value ?? '')
          : await authorize(credential, port)
      await createLocalConnections().save(LOCAL_OWNER, credential.key, tokens, api)
    }
  } finally {
    await lines.return(undefined)
  }
}

/** Connects the operator's own account for an API that has `personal` credentials. */
export async function login(name: string, { config: file, port, remove }: LoginFlags): Promise<void> {
  const { data: callbackPort } = portSchema.safeParse(port)
  if (callbackPort === undefined) throw new FerruleError('invalid_usage', '--port: Expected a number from 0 to 65535.')
  await inspect(undefined, { config: file }, async ({ config, apis }) => {
    const known = Object.keys(config.apis)
    if (!known.includes(name))
      throw new FerruleError('invalid_usage', `There is no API named "${name}".${didYouMean(name, known)}`)
    const credentials = apis.get(name)?.source.personalCredentials
    if (!credentials?.length) {
      const reason = apis.has(name) ? 'has no "personal" credential' : 'could not be loaded'
      throw new FerruleError('invalid_usage', `The API "${name}" ${reason}.`)
    }
    if (remove) for (const { key } of credentials) await localConnections()?.remove(LOCAL_OWNER, key)
    else await connect(credentials, callbackPort)
    console.log(
      remove ? `${name} is no longer connected.` : `${name} is connected. Its token is kept in ${userFolder()}.`,
    )
  })
}
