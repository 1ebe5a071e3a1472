// A person lets a client in. This comes before the provider, which may sign them in without a word.
import { errors, type Interaction } from 'oidc-provider'
import { isLoopback } from '../base/http.ts'
import { clip, printable } from '../base/text.ts'
import type { Account } from './accounts.ts'
import { endpointAt } from './authorization-server.ts'
import { readForm } from './browsers.ts'
import { form, html, PageError, redirect, sendPage } from './page.ts'
import type { SignIn, Visit } from './sign-in.ts'

interface Request {
  clientId: string
  clientName: string
  resource: string
  server: string
  /** Those of the server's that it asks for. */
  scopes: string[]
}

function expired(): PageError {
  return new PageError(400, 'This sign-in has expired', 'Start again from your client.')
}

async function requestOf(signIn: SignIn, { request }: Visit, { params }: Interaction): Promise<Request> {
  const provider = await signIn.server.providerFor(request)
  const client = await provider.Client.find(String(params.client_id))
  if (!client || typeof params.resource !== 'string') throw expired()
  const { server, scopes } = endpointAt(params.resource, signIn)
  return {
    clientId: client.clientId,
    clientName: printable(clip(client.clientName ?? 'A client with no name', 80)),
    resource: params.resource,
    server: server.name,
    scopes: String(params.scope)
      .split(' ')
      .filter((scope) => scopes.includes(scope)),
  }
}

function describeRedirect(uri: string): string {
  const { protocol, hostname, host } = new URL(uri)
  return protocol === 'https:' && !isLoopback(hostname) ? host : `a program on this computer (${clip(uri, 120)})`
}

async function finish({ response }: Visit, interaction: Interaction, result: Interaction['result']): Promise<void> {
  interaction.result = result
  await interaction.persist()
  redirect(response, interaction.returnTo)
}

export async function consentPage(signIn: SignIn, visit: Visit): Promise<void> {
  const { request, response } = visit
  const provider = await signIn.server.providerFor(request)
  const interaction = await provider.interactionDetails(request, response).catch((error) => {
    throw error instanceof errors.SessionNotFound ? expired() : error
  })
  const { clientId, clientName, server, scopes } = await requestOf(signIn, visit, interaction)
  const csrf = signIn.browsers.csrfFor(request, response)
  if (request.method === 'POST') {
    const isAllowed = (await readForm(request, csrf)).get('action') === 'allow'
    if (!isAllowed) return finish(visit, interaction, { error: 'access_denied' })
    return signIn.sendToProvider(visit, { kind: 'consent', interaction: interaction.uid })
  }
  const publisher = URL.parse(clientId)?.host
  const body = html`
    <p><strong><bdi>${clientName}</bdi></strong> asks to use <strong>${server}</strong> in your name.</p>
    <dl>
      <dt>Its name is</dt><dd>${publisher ? `published by ${publisher}` : 'its own claim, and is not verified'}</dd>
      <dt>Access goes to</dt><dd>${describeRedirect(String(interaction.params.redirect_uri))}</dd>
      <dt>It may</dt><dd>${scopes.length > 0 ? `use the scopes ${scopes.join(', ')}, if you have them` : 'do all that you may do there'}</dd>
    </dl>
    <p class="muted">Allow this only if you have just asked that client to connect. Next, you sign in.</p>
    ${form(csrf, html`<button class="primary" name="action" value="allow">Allow</button><button name="action" value="deny">Deny</button>`)}`
  sendPage(response, { title: 'Allow this client?', body })
}

/** Hands the browser back to the client, once its person is back from the provider: signed in, or not. */
export async function finishConsent(
  signIn: SignIn,
  visit: Visit,
  uid: string,
  account: Account | undefined,
): Promise<void> {
  const provider = await signIn.server.providerFor(visit.request)
  const interaction = await provider.Interaction.find(uid)
  if (!interaction) throw expired()
  if (!account) return finish(visit, interaction, { error: 'access_denied' })
  const { clientId, clientName, resource, server, scopes } = await requestOf(signIn, visit, interaction)
  const grant = new provider.Grant({ accountId: account.id, clientId })
  grant.addOIDCScope('openid offline_access')
  if (scopes.length > 0) grant.addResourceScope(resource, scopes.join(' '))
  const grantId = await grant.save()
  await signIn.grants.record(account.id, grantId, { client: clientName, server, grantedAt: Date.now() })
  await signIn.grants.clients.keep(clientId)
  await finish(visit, interaction, { login: { accountId: account.id, remember: false }, consent: { grantId } })
}
