// What a person has let in and connected, with a button to remove each.
import { readForm, type Visitor } from './browsers.ts'
import { form, type Html, html, redirect, sendPage } from './page.ts'
import type { SignIn, Visit } from './sign-in.ts'

interface Item {
  id: string
  name: string
  since: number
}

function section({ csrf }: Visitor, title: string, field: string, items: Item[]): Html {
  const rows = items
    .sort((a, b) => b.since - a.since)
    .map(
      ({ id, name, since }) => html`<li>
        <span><bdi>${name}</bdi><br><small>since ${new Date(since).toISOString().slice(0, 10)}</small></span>
        ${form(csrf, html`<button name="${field}" value="${id}" aria-label="Remove ${name}">Remove</button>`)}
      </li>`,
    )
  return html`<h2>${title}</h2>${rows.length > 0 ? html`<ul>${rows}</ul>` : html`<p class="muted">None.</p>`}`
}

async function act(signIn: SignIn, { request, response }: Visit, visitor: Visitor): Promise<void> {
  const fields = await readForm(request, visitor.csrf)
  const [client, connection] = [fields.get('client'), fields.get('connection')]
  if (client) await signIn.grants.revoke(visitor.id, client)
  if (connection) await signIn.connections.remove(visitor.owner, connection)
  if (!fields.has('sign_out')) return redirect(response, `${signIn.url}/account`)
  await signIn.browsers.endSession(request)
  sendPage(response, { title: 'You are signed out', body: html`<p>Your clients and connections stay as they are.</p>` })
}

export async function accountPage(signIn: SignIn, visit: Visit): Promise<void> {
  const visitor = await signIn.requireVisitor(visit.request, visit.response)
  if (!visitor) return
  if (visit.request.method === 'POST') return act(signIn, visit, visitor)
  const [grants, connections] = await Promise.all([
    signIn.grants.list(visitor.id),
    signIn.connections.list(visitor.owner),
  ])
  const clients = Array.from(grants, ([id, one]) => ({
    id,
    name: `${one.client} on ${one.server}`,
    since: one.grantedAt,
  }))
  const backends = [...connections].flatMap(([id, { api, connectedAt }]) =>
    api ? { id, name: api, since: connectedAt } : [],
  )
  const { subject, email, groups } = visitor.person
  const body = html`
    <dl>
      <dt>Signed in as</dt><dd>${visitor.name}</dd>
      <dt>Subject</dt><dd>${subject}</dd>
      <dt>Verified email</dt><dd>${email ?? 'none'}</dd>
      <dt>Groups</dt><dd>${groups.join(', ') || 'none'}</dd>
    </dl>
    ${section(visitor, 'Clients', 'client', clients)}
    ${section(visitor, 'Connections', 'connection', backends)}
    ${form(visitor.csrf, html`<button name="sign_out">Sign out</button>`)}`
  sendPage(visit.response, { title: 'Your account', body })
}
