import type { Person } from '../core/caller.ts'
import { type JsonObject, objectOf, ownValue, stringOf } from '../json/value.ts'

/** A claim's name may hold dots, as Auth0's do, or be a path, as Keycloak's `realm_access.roles` is. */
function claimOf(claims: JsonObject, name: string): unknown {
  return (
    ownValue(claims, name) ?? name.split('.').reduce<unknown>((value, key) => ownValue(objectOf(value), key), claims)
  )
}

/** Who a provider's claims say someone is. */
export function personOf(issuer: string, subject: string, claims: JsonObject, groupsClaim: string): Person {
  // Cognito states the flag as text, and Entra has one of its own.
  const isVerified = String(claims.email_verified ?? claims.xms_edov) === 'true'
  const groups = [claimOf(claims, groupsClaim)].flat().filter((group) => typeof group === 'string')
  return { issuer, subject, email: isVerified ? stringOf(claims.email)?.toLowerCase() : undefined, groups }
}
