import { FerruleError } from '../base/error.ts'
import { CONNECTION_HEADERS, isToken } from '../base/http.ts'
import type { CallContext } from '../core/tool.ts'
import { PersonalCredential, type PersonalSecret } from './personal.ts'
import type { TokenSource } from './token-source.ts'

/** Where a secret goes in a request. A `value` that is text is as it stands on the wire. */
export interface Credential {
  in: 'header' | 'query' | 'cookie'
  name: string
  value: string | TokenSource | PersonalCredential
  /** Each form in which a backend might echo it. */
  secrets: string[]
}

/** Whom a request is made for. */
export type CredentialUser = Pick<CallContext, 'caller' | 'client'> & Partial<Pick<CallContext, 'cancellation'>>

/** The header, in lower case, that a key of the form `header:Name` under `credentials` names. */
export function headerNamedBy(key: string, fail: (message: string) => Error): string | undefined {
  const name = /^header:(.*)$/s.exec(key)?.[1]?.trim().toLowerCase()
  if (name === undefined || (isToken(name) && !CONNECTION_HEADERS.has(name))) return name
  throw fail('This is not the name of a header that can carry a credential.')
}

export function personalOf(credentials: Iterable<Credential>): PersonalCredential[] {
  return [...credentials].flatMap(({ value }) => (value instanceof PersonalCredential ? value : []))
}

/** A token that was fetched for a request, or a person's own secret. */
type Fetched = Pick<PersonalSecret, 'value' | 'secrets'> & Partial<PersonalSecret>

/** What one request shows a backend for some credentials. */
export class CredentialValues {
  /** In the order of the credentials. */
  readonly values: readonly string[]
  /** Those that were fetched, and that the API's masker therefore does not know. */
  readonly secrets: readonly string[]
  readonly #credentials: readonly Credential[]
  readonly #fetched: readonly (Fetched | undefined)[]

  /** With nothing fetched, `placeholder` stands in. */
  constructor(credentials: readonly Credential[], fetched: readonly (Fetched | undefined)[] = [], placeholder = '') {
    this.values = credentials.map(({ name, value }, index) => {
      if (typeof value === 'string') return value
      return fetched[index]?.value ?? (name === 'authorization' ? `Bearer ${placeholder}` : placeholder)
    })
    const found = fetched.filter((one) => one !== undefined)
    this.secrets = found.length === 1 && found[0] ? found[0].secrets : found.flatMap(({ secrets }) => secrets)
    this.#credentials = credentials
    this.#fetched = fetched
  }

  /** Needs no promise where each is fixed, or a person's that is in memory. Without a user, only the gateway's own. */
  static of(credentials: readonly Credential[], user?: CredentialUser): CredentialValues | Promise<CredentialValues> {
    const recalled = credentials.map(({ value }) =>
      user && value instanceof PersonalCredential ? value.recall(user) : undefined,
    )
    const isComplete = credentials.every(({ value }, index) => typeof value === 'string' || recalled[index])
    if (isComplete) return new CredentialValues(credentials, recalled)
    const fetching = credentials.map(({ value }) => fetchValue(value, user))
    return Promise.all(fetching).then((fetched) => new CredentialValues(credentials, fetched))
  }

  /**
   * After a 401. Gives the values with which to send the request again, if it may be and there are others. Where a
   * person's own secret was refused for good, it throws a link to connect anew.
   */
  async renew(
    user: CredentialUser | undefined,
    isRepeatable: boolean,
    isFirstTry: boolean,
  ): Promise<CredentialValues | undefined> {
    let hasOthers = false
    let refused: PersonalCredential | undefined
    for (const [index, { value }] of this.#credentials.entries()) {
      const fetched = this.#fetched[index]
      if (typeof value === 'string' || !fetched) continue
      if (!(value instanceof PersonalCredential)) {
        value.discard(user?.caller.identity.token, fetched.secrets[0] as string)
        hasOthers ||= isRepeatable && isFirstTry
      } else if (user && isFirstTry && (await value.renew(user, fetched as PersonalSecret))) {
        if (!isRepeatable) throw new FerruleError('backend_failed', RENEWED)
        hasOthers = true
      } else refused ??= value
    }
    if (hasOthers) return CredentialValues.of(this.#credentials, user)
    if (!refused || !user) return undefined
    const reason = `"${refused.setting.api}" refused your credential (401), which may have expired or been revoked.`
    throw await refused.askToConnect(user, reason, isRepeatable)
  }
}

const RENEWED = 'The backend refused your token (401). It has been renewed since, so call again.'

async function fetchValue(value: Credential['value'], user: CredentialUser | undefined): Promise<Fetched | undefined> {
  if (typeof value === 'string') return undefined
  if (value instanceof PersonalCredential) {
    if (user) return value.get(user)
    throw new FerruleError('backend_failed', `"${value.setting.api}" is called only with a person's own account.`)
  }
  // The caller's token goes to a token endpoint in exchange for another, and never to a backend.
  const token = await value.get(user?.caller.identity.token)
  return { value: `Bearer ${token}`, secrets: [token] }
}
