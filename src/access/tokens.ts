import { decodeProtectedHeader, errors, type JWTPayload, type JWTVerifyOptions, jwtVerify } from 'jose'
import { LRUCache } from 'lru-cache'
import { Refusal } from '../core/refusal.ts'
import { stringOf } from '../json/value.ts'
import type { IssuerKeys } from './issuer-keys.ts'

function isBadSignature(error: unknown): boolean {
  return error instanceof errors.JWSSignatureVerificationFailed
}

/** A token need not name its key (RFC 7515, section 4.1.4). Then each that fits its algorithm is tried. */
async function tryKnownKeys(token: string, keys: IssuerKeys, rules: JWTVerifyOptions): Promise<JWTPayload> {
  try {
    return (await jwtVerify(token, keys.find, rules)).payload
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error
    for await (const key of error) {
      try {
        return (await jwtVerify(token, key, rules)).payload
      } catch (failure) {
        if (!isBadSignature(failure)) throw failure
      }
    }
    throw new errors.JWSSignatureVerificationFailed()
  }
}

/** The payload of a token that the issuer signed and that keeps to the rules. */
async function verifiedPayload(token: string, keys: IssuerKeys, rules: JWTVerifyOptions): Promise<JWTPayload> {
  try {
    return await tryKnownKeys(token, keys, rules)
  } catch (error) {
    // Without a key id, a bad signature is the only sign that the issuer has a new key.
    if (!isBadSignature(error) || decodeProtectedHeader(token).kid !== undefined) throw error
    await keys.refresh()
    return tryKnownKeys(token, keys, rules)
  }
}

export interface Claims {
  subject: string
  clientId: string | undefined
  /** Absent when the token says nothing of scopes. */
  scopes: string[] | undefined
  /** All of them, as the token has them. */
  payload: JWTPayload
}

/** Whom a token must be meant for: `claim` has to hold one of `values`. */
export interface Audience {
  claim: string
  values: string | string[]
}

const MAX_REMEMBERED = 10_000
/** A token whose signing key was withdrawn is trusted for no longer than this after the key set shows it. */
const REMEMBERED_MS = 60_000
/** How far the issuer's clock may be ahead of ours. Expiry gets no such grace. */
const CLOCK_SKEW_SECONDS = 10

function claimsOf(payload: JWTPayload): Claims {
  const clientId = stringOf(payload.client_id ?? payload.azp ?? payload.cid ?? payload.appid)
  const scope = payload.scope ?? payload.scp ?? payload.roles
  const subject = stringOf(payload.sub) ?? clientId ?? ''
  if (scope === undefined) return { subject, clientId, scopes: undefined, payload }
  return { subject, clientId, scopes: Array.isArray(scope) ? scope.map(String) : String(scope).split(' '), payload }
}

/** OpenID Connect gives ID tokens no type of their own, so they are told by their claims. */
function isIdToken({ at_hash, c_hash, token_use, typ, uti, nonce, scope, scp }: JWTPayload, claims: Claims): boolean {
  if (at_hash !== undefined || c_hash !== undefined) return true
  // Cognito and Keycloak state the type.
  if (token_use === 'id' || typ === 'ID') return true
  // Some issuers copy the nonce into access tokens.
  if ((scope ?? scp) !== undefined) return false
  // Entra's tokens all have `uti`, and its access tokens name their client.
  return nonce !== undefined || (uti !== undefined && claims.clientId === undefined)
}

const EXPIRED = 'it has expired'

function reasonOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return EXPIRED
  if (error instanceof errors.JWTClaimValidationFailed) {
    return `its "${error.claim}" claim is ${error.reason === 'missing' ? 'missing' : 'wrong'}`
  }
  return 'it is neither a known key nor a token that the issuer signed'
}

function invalid(reason: string): Refusal {
  return new Refusal('invalid_token', `The credential is not valid: ${reason}.`)
}

/** Checks JWT access tokens. An agent sends the same one with every call, so its signature is checked once. */
export class TokenVerifier {
  readonly keys: IssuerKeys
  readonly #verified = new LRUCache<string, { audience: Audience; claims: Claims; until: number }>({
    max: MAX_REMEMBERED,
  })

  constructor(keys: IssuerKeys) {
    this.keys = keys
  }

  /** Rejects with a refusal. */
  async verify(token: string, audience: Audience): Promise<Claims> {
    const known = this.#verified.get(token)
    const { claim, values } = audience
    if (known?.audience.values === values && known.audience.claim === claim && Date.now() < known.until) {
      return known.claims
    }
    const rules = { issuer: this.keys.issuer, requiredClaims: ['exp', claim], clockTolerance: CLOCK_SKEW_SECONDS }
    const payload = await verifiedPayload(token, this.keys, rules).catch((error) => {
      throw error instanceof Refusal ? error : invalid(reasonOf(error))
    })
    const stated = [payload[claim]].flat()
    if (![values].flat().some((value) => stated.includes(value))) throw invalid(`its "${claim}" claim is wrong`)
    const expiresAt = Number(payload.exp) * 1000
    if (expiresAt <= Date.now()) throw invalid(EXPIRED)
    const claims = claimsOf(payload)
    if (isIdToken(payload, claims)) throw invalid('it is an ID token, and an access token is needed')
    this.#verified.set(token, { audience, claims, until: Math.min(expiresAt, Date.now() + REMEMBERED_MS) })
    return claims
  }
}
