import { decodeProtectedHeader, errors, type JWTPayload, type JWTVerifyOptions, jwtVerify } from 'jose'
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
export async function verifiedPayload(token: string, keys: IssuerKeys, rules: JWTVerifyOptions): Promise<JWTPayload> {
  try {
    return await tryKnownKeys(token, keys, rules)
  } catch (error) {
    // Without a key id, a bad signature is the only sign that the issuer has a new key.
    if (!isBadSignature(error) || decodeProtectedHeader(token).kid !== undefined) throw error
    await keys.refresh()
    return tryKnownKeys(token, keys, rules)
  }
}
