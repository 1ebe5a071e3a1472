import type { Credential } from '../../../credentials/credential.ts'
import { PersonalCredential } from '../../../credentials/personal.ts'
import type { Description } from '../document/description.ts'
import type { Operation } from '../document/operation.ts'

/** The part of an API's config that bears on the choice. */
interface Settings {
  base_url?: unknown
  /** Names are in lower case. */
  headers: object
}

function originOf(url: string | undefined): string | undefined {
  return url && URL.parse(url)?.origin
}

/** Makes the function that gives the names of the credentials that an operation sends. `own` are a consumer's. */
export function credentialChooser(
  credentials: ReadonlyMap<string, Credential>,
  description: Description,
  { base_url, headers }: Settings,
  own: readonly string[],
): (operation: Operation) => string[] {
  const { operations, securitySchemes, serverUrl } = description
  const unlisted = [...credentials.keys()].filter(
    (name) =>
      ![description, ...operations].some(({ security }) => security?.some((requirement) => requirement.has(name))),
  )
  const mainOrigin = originOf(serverUrl ?? operations[0]?.serverUrl)

  function isConfigured(name: string): boolean {
    const scheme = securitySchemes.get(name)
    const isKeyInHeader = scheme?.type === 'apiKey' && scheme.in === 'header'
    return credentials.has(name) || (isKeyInHeader && Object.hasOwn(headers, scheme.name.toLowerCase()))
  }

  /** A person's own credential comes before the consumer's, and that before the API's. */
  function rankOf(name: string): number {
    return credentials.get(name)?.value instanceof PersonalCredential ? 2 : Number(own.includes(name))
  }

  return (operation) => {
    if (operation.security?.length === 0) return []
    const listed = operation.security?.map((requirement) => [...requirement.keys()]) ?? []
    // A backend that is shown two alternatives may act as either.
    const best = Math.max(0, ...listed.flat().map(rankOf))
    const alternatives = listed.filter((names) => best === 0 || names.some((name) => rankOf(name) === best))
    const whole = alternatives.filter((names) => names.every(isConfigured))
    const isMain = base_url !== undefined || originOf(operation.serverUrl) === mainOrigin
    // Of two credentials for the same header or parameter, the first is sent.
    const byPlace = new Map<string, string>()
    const names = [...whole, ...alternatives, isMain ? unlisted : []].flat()
    for (const name of names.sort((a, b) => rankOf(b) - rankOf(a))) {
      const credential = credentials.get(name)
      const place = credential && `${credential.in} ${credential.name}`
      if (place && !byPlace.has(place)) byPlace.set(place, name)
    }
    return [...byPlace.values()]
  }
}
