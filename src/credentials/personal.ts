import { setTimeout as sleep } from 'node:timers/promises'
import type { Dispatcher } from 'undici'
import { FerruleError, messageOf } from '../base/error.ts'
import { lazy, remember } from '../base/lazy.ts'
import type { PersonalConfig } from '../config/credentials.ts'
import type { SignInConfig } from '../config/sign-in.ts'
import type { Caller } from '../core/caller.ts'
import { type Answers, answersTo, InputRequired } from '../core/input.ts'
import { fetchThrough } from '../http-client/fetch.ts'
import { objectOf } from '../json/value.ts'
import type { CodeFlow, Tokens } from './code-flow.ts'
import type { Connection, Connections } from './connections.ts'
import type { CredentialUser } from './credential.ts'
import type { BackendHints } from './discovery.ts'

/** Where signed-in people's credentials are kept, and how they add one. */
export interface PersonalStore {
  readonly connections: Connections
  /** The page at which this owner, and nobody else, connects the credential. */
  linkFor(owner: string, credential: PersonalCredential): Promise<string>
}

/** A secret as it goes on the wire. */
export interface WireSecret {
  value: string
  /** Each form in which a backend might echo it. */
  secrets: string[]
}

export interface PersonalSecret extends WireSecret {
  connection: Connection
}

export interface PersonalSetting {
  api: string
  /** The credential's key in the config. */
  scheme: string
  /** The backend's origin. A credential that was given for one backend never goes to another. */
  destination: string
  /** What the document says of the scheme. */
  description?: string
  hints: BackendHints
  /** For `personal: sign_in`. */
  provider?: SignInConfig
  dispatcher: () => Dispatcher
  /** Throws a `FerruleError` for text that cannot be sent. */
  toWire(text: string): WireSecret
}

/** Owns all that is in the user's own store. */
export const LOCAL_OWNER = 'operator'
const ASKER = 'connect'
/** Accepting a link is not yet connecting. Clients give up on a call after 60 s. */
const WAIT_MS = 45_000
const POLL_MS = 250
/** One call may ask for its credential several times, and waits once. */
const deadlines = new WeakMap<Answers, number>()

/** The key of a person's tokens from the identity provider. */
export function signInKey({ issuer, client_id }: SignInConfig): string {
  return JSON.stringify(['sign_in', issuer, client_id])
}

/** A credential that each person has of their own. Without it, a call throws an `InputRequired` with a link. */
export class PersonalCredential {
  readonly kind: PersonalConfig['personal']
  readonly key: string
  readonly setting: PersonalSetting
  /** Not for `paste`. */
  readonly flow: () => Promise<CodeFlow>
  readonly #prefix: string
  readonly #secrets = new WeakMap<Connection, PersonalSecret>()

  constructor(config: PersonalConfig, setting: PersonalSetting) {
    const { api, scheme, destination, hints, dispatcher } = setting
    const provider = config.personal === 'sign_in' ? setting.provider : undefined
    this.kind = config.personal
    this.key = provider ? signInKey(provider) : JSON.stringify([config.personal, api, scheme, destination])
    this.setting = setting
    this.#prefix = config.prefix ? `${config.prefix.trim()} ` : ''
    this.flow = lazy(async () => {
      const { backendFlow, signInFlow } = await import('./discovery.ts')
      const fetch = fetchThrough(dispatcher)
      return config.personal === 'oauth'
        ? backendFlow(config, hints, fetch)
        : signInFlow(provider as SignInConfig, fetch)
    })
  }

  /** Throws a `FerruleError` for text that could not be sent. */
  readPasted(pasted: string): Tokens {
    const text = pasted.trim()
    if (text === '') throw new FerruleError('invalid_usage', 'The token is empty.')
    const access = text.toLowerCase().startsWith(this.#prefix.toLowerCase()) ? text : this.#prefix + text
    this.setting.toWire(access)
    return { access }
  }

  /** The caller's secret if it is in memory and good, as it is for nearly every call. */
  recall({ caller, client }: CredentialUser): PersonalSecret | undefined {
    const connection = caller.personalStore?.connections.recall(caller.owner as string, this.key)
    return connection && !isDue(connection) && !client?.answers ? this.#secretOf(connection) : undefined
  }

  async get(call: CredentialUser): Promise<PersonalSecret> {
    const { connections, owner } = await this.#placeOf(call.caller)
    const answers = answersTo(ASKER, call.client)
    const isAccepted = answers && objectOf(answers.responses.connect).action === 'accept'
    const deadline = isAccepted ? remember(deadlines, answers, () => Date.now() + WAIT_MS) : 0
    let connection = (!answers && connections?.recall(owner, this.key)) || (await connections?.read(owner, this.key))
    // The question's state is when the connection that would not do was made.
    while (
      (connection?.connectedAt ?? 0) === answers?.state &&
      Date.now() < deadline &&
      !call.cancellation?.isCancelled
    ) {
      await sleep(POLL_MS)
      connection = await connections?.read(owner, this.key)
    }
    if (connection && isDue(connection)) connection = await this.#refresh(call.caller, connection)
    if (connection) return this.#secretOf(connection)
    throw await this.askToConnect(call, `"${this.setting.api}" is not connected to your account, so nothing was sent.`)
  }

  /** After a 401: a newer secret, if there is one or the token can be refreshed. */
  async renew(
    { caller }: CredentialUser,
    { connection: refused }: PersonalSecret,
  ): Promise<PersonalSecret | undefined> {
    const { connections, owner } = await this.#placeOf(caller)
    let connection = await connections?.read(owner, this.key)
    if (connection?.access === refused.access) {
      connection = connection.refresh ? await this.#refresh(caller, connection) : undefined
    }
    return connection && this.#secretOf(connection)
  }

  /** With `mayRepeat` false the client is not asked to open the link, since it would then repeat the call by itself. */
  async askToConnect(
    { caller, client }: CredentialUser,
    reason: string,
    mayRepeat = true,
  ): Promise<InputRequired | FerruleError> {
    const { api } = this.setting
    const { personalStore, owner = '' } = caller
    if (!personalStore) return notConnected(`${reason} Run "ferrule login ${api}", then call again.`)
    const url = await personalStore.linkFor(owner, this)
    const text = `${reason} Ask the user to open this link, then call again: ${url}`
    if (!mayRepeat || answersTo(ASKER, client)) return notConnected(text)
    const state = (await personalStore.connections.read(owner, this.key))?.connectedAt ?? 0
    const request = {
      method: 'elicitation/create',
      params: { mode: 'url', url, message: `Connect your account for ${api}.` },
    }
    return new InputRequired({ asker: ASKER, requests: { connect: request }, state }, text)
  }

  #secretOf(connection: Connection): PersonalSecret {
    return remember(this.#secrets, connection, () => ({ ...this.setting.toWire(connection.access), connection }))
  }

  async #placeOf({ personalStore, owner, isLocal }: Caller): Promise<{ connections?: Connections; owner: string }> {
    if (personalStore && owner) return { connections: personalStore.connections, owner }
    if (isLocal) return { connections: (await import('./local-connections.ts')).localConnections(), owner: LOCAL_OWNER }
    const message = `"${this.setting.api}" is called with each person's own account, so it needs a caller who has signed in. Nothing was sent.`
    throw notConnected(message)
  }

  async #refresh(caller: Caller, old: Connection): Promise<Connection | undefined> {
    const { connections, owner } = await this.#placeOf(caller)
    try {
      return await connections?.refresh(owner, this.key, old, await this.flow())
    } catch (cause) {
      if (!(cause instanceof Error)) throw cause
      const message = `Your token for "${this.setting.api}" could not be renewed: its issuer ${messageOf(cause)}. Try again later.`
      throw new FerruleError('backend_failed', message, { cause })
    }
  }
}

function notConnected(message: string): FerruleError {
  return new FerruleError('backend_failed', message, { reason: 'not_connected' })
}

/** A token that cannot be refreshed is used until the backend refuses it. */
function isDue({ refresh, renewAt = Infinity }: Connection): boolean {
  return refresh !== undefined && renewAt <= Date.now()
}
