// A person gives the gateway a credential of their own for one backend.
import { FerruleError } from '../base/error.ts'
import { clip } from '../base/text.ts'
import type { PersonalCredential } from '../credentials/personal.ts'
import { readForm, type Visitor } from './browsers.ts'
import { form, type Html, html, type Page, PageError, sendPage } from './page.ts'
import type { SignIn, Visit } from './sign-in.ts'

function credentialsOf(signIn: SignIn, name: string): readonly PersonalCredential[] {
  const apis = [...signIn.endpoints().values()].flatMap(({ server }) => server.catalog.apis)
  return apis.find((api) => api.name === name)?.source.personalCredentials ?? []
}

function connected({ url }: SignIn, api: string): Page {
  const body = html`<p>Go back to your client. You can remove this connection on <a href="${url}/account">your account page</a>.</p>`
  return { title: `${api} is connected`, body }
}

function offer({ kind, setting }: PersonalCredential, visitor: Visitor, fault?: string): Page {
  const { api, scheme, destination, description } = setting
  const field: Html | false =
    kind === 'paste' &&
    html`<label>Your ${scheme.replace(/^header:/, '')}<input type="password" name="token" autocomplete="off" required autofocus></label>`
  const body = html`
    <p>You are signed in as <strong>${visitor.name}</strong>. Your agents will call <strong>${destination}</strong> with your own account, and will not see its token.</p>
    ${field && description && html`<p class="muted">${clip(description, 500)}</p>`}
    ${fault && html`<p class="bad" role="alert">${fault}</p>`}
    ${form(visitor.csrf, html`${field}<button class="primary">Connect</button>`)}`
  return { title: `Connect ${api}`, body, status: fault ? 400 : 200 }
}

async function savePasted(
  signIn: SignIn,
  credential: PersonalCredential,
  visitor: Visitor,
  text: string,
): Promise<Page> {
  const { api } = credential.setting
  try {
    await signIn.connections.save(visitor.owner, credential.key, credential.readPasted(text), api)
    return connected(signIn, api)
  } catch (error) {
    if (error instanceof FerruleError) return offer(credential, visitor, error.message)
    throw error
  }
}

export async function connectPage(signIn: SignIn, visit: Visit, api: string): Promise<void> {
  const { request, response, query } = visit
  const visitor = await signIn.requireVisitor(request, response)
  if (!visitor) return
  const credentials = credentialsOf(signIn, api)
  const marks = await Promise.all(credentials.map((one) => signIn.markOf(visitor.owner, one)))
  const credential = credentials[marks.indexOf(query.get('for') ?? '')]
  if (!credential) {
    const body = html`<p>You are signed in as <strong>${visitor.name}</strong>. This link was made for someone else, or is out of date, so nothing was connected.</p>
      <p>If it is yours, <a href="${signIn.url}/account">sign out</a> here and at your provider, and open it again.</p>`
    return sendPage(response, { status: 403, title: 'This link is not for you', body })
  }
  if (request.method !== 'POST') return sendPage(response, offer(credential, visitor))
  const fields = await readForm(request, visitor.csrf)
  if (credential.kind === 'paste') {
    return sendPage(response, await savePasted(signIn, credential, visitor, fields.get('token') ?? ''))
  }
  const purpose = { kind: 'connect', owner: visitor.owner, api, key: credential.key } as const
  if (credential.kind === 'sign_in') return signIn.sendToProvider(visit, purpose)
  await signIn.browsers.send(request, response, {
    flow: await credential.flow(),
    callback: `/connect/${api}/callback`,
    purpose,
  })
}

/** The end of connecting a `sign_in` credential, for which signing in again is all that it takes. */
export function finishConnectBySignIn(signIn: SignIn, { response }: Visit, api: string, isSamePerson: boolean): void {
  if (isSamePerson) sendPage(response, connected(signIn, api))
  else throw new PageError(403, 'This link is not for you', 'You signed in as someone else than it was made for.')
}

/** Where a backend's authorization server sends the browser back. */
export async function connectCallback(signIn: SignIn, { request, response, query }: Visit, api: string): Promise<void> {
  const { pending, purpose } = await signIn.browsers.receive(request, `/connect/${api}/callback`, query)
  const visitor = await signIn.browsers.visitorOf(request)
  const isOwn = purpose.kind === 'connect' && purpose.owner === visitor?.owner
  const credential = isOwn && credentialsOf(signIn, api).find(({ key }) => key === purpose.key)
  if (!credential) throw new PageError(403, 'Nothing was connected', 'Your session has ended. Open the link again.')
  const tokens = await (await credential.flow()).finish(pending, query)
  await signIn.connections.save(purpose.owner, credential.key, tokens, api)
  sendPage(response, connected(signIn, api))
}
