import { setTimeout as sleep } from 'node:timers/promises'
import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from 'jose'
import { messageOf } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import { Refusal } from '../core/refusal.ts'
import { StatusError } from '../http-client/download.ts'
import { objectOf } from '../json/value.ts'

/** Its errors complete a sentence that starts with the server's role. */
export type FetchJson = (url: string) => Promise<unknown>

const MAX_AGE_MS = 300_000
/** Tokens with made-up key ids must not turn into a flood of requests to the issuer. */
const LEAST_GAP_MS = 1000
/** How long a call waits for keys that are merely old. */
const REFRESH_WAIT_MS = 1000

/** Where an issuer's metadata may be: RFC 8414, section 3.1, then OpenID Connect Discovery, section 4. */
function metadataUrls(issuer: string): string[] {
  const { origin, pathname } = new URL(issuer)
  const path = pathname.replace(/\/$/, '')
  return [
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]
}

/** An issuer's signing keys. They follow rotation, and the last ones serve while the issuer is down. */
export class IssuerKeys {
  readonly issuer: string
  readonly jwksUri: string | undefined
  readonly #fetchJson: FetchJson
  readonly #log: Log
  #keys: JWTVerifyGetKey | undefined
  #fetching: Promise<void> | undefined
  #triedAt = -Infinity
  #isDown = false

  constructor(issuer: string, jwksUri: string | undefined, fetchJson: FetchJson, log: Log) {
    this.issuer = issuer
    this.jwksUri = jwksUri
    this.#fetchJson = fetchJson
    this.#log = log
  }

  readonly find: JWTVerifyGetKey = async (header, token) => {
    if (this.#keys) {
      const isOld = performance.now() - this.#triedAt > MAX_AGE_MS
      if (isOld) await Promise.race([this.refresh(), sleep(REFRESH_WAIT_MS, undefined, { ref: false })])
      try {
        return await this.#keys(header, token)
      } catch (error) {
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error
      }
    }
    await this.refresh()
    if (this.#keys && !this.#isDown) return this.#keys(header, token)
    throw new Refusal('unavailable', 'The token cannot be checked, since its issuer is out of reach.', {
      retryAfterSeconds: 5,
    })
  }

  refresh(): Promise<void> {
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined
    })
    return this.#fetching
  }

  async #fetch(): Promise<void> {
    await sleep(Math.max(0, this.#triedAt + LEAST_GAP_MS - performance.now()))
    try {
      const keySet = await this.#fetchJson(this.jwksUri ?? (await this.#discover()))
      if (!Array.isArray(objectOf(keySet).keys)) throw new Error('gives no key set')
      this.#keys = createLocalJWKSet(keySet as JSONWebKeySet)
      this.#isDown = false
    } catch (error) {
      if (!this.#isDown) {
        this.#log.warn(`The OAuth issuer ${messageOf(error)}. Only keys that are known already are trusted.`)
      }
      this.#isDown = true
    }
    this.#triedAt = performance.now()
  }

  async #discover(): Promise<string> {
    let failure: unknown
    for (const url of metadataUrls(this.issuer)) {
      try {
        const { issuer, jwks_uri } = objectOf(await this.#fetchJson(url))
        if (issuer !== this.issuer) {
          throw new Error(`calls itself ${JSON.stringify(issuer)}, which oauth.issuer must match`)
        }
        if (typeof jwks_uri === 'string') return jwks_uri
        throw new Error('names no jwks_uri (set oauth.jwks_uri)')
      } catch (error) {
        // An issuer seldom serves both, so a 404 is the less telling failure.
        if (!failure || !(error instanceof StatusError && error.status === 404)) failure = error
      }
    }
    throw failure
  }
}
