import { isIP } from 'node:net'
import { plural } from '../../base/text.ts'
import { isConstant } from '../../core/template.ts'
import { isListed } from '../../http-client/allowed-hosts.ts'
import type { OpenApiSource } from './source.ts'

const MOST_SHOWN = 5

/** The URLs that requests go to whoever the caller is. */
function fixedUrlsOf({ description, backend }: OpenApiSource): string[] {
  const { base_url } = backend.options
  if (base_url) return isConstant(base_url) ? [base_url.join('')] : []
  return [...new Set(description.operations.flatMap(({ serverUrl }) => serverUrl ?? []))]
}

/** What in an API's settings will not work as its operator expects. */
export function settingWarnings(api: OpenApiSource): string[] {
  const { description, backend } = api
  const { allowed_hosts } = backend.options
  const isOutside = allowed_hosts && fixedUrlsOf(api).some((url) => !isListed(allowed_hosts, new URL(url)))
  const hasAddressWildcard = allowed_hosts?.some(({ hostname, isWildcard }) => isWildcard && isIP(hostname))
  return [
    ...(description.routes.length === 0 ? ['The document has no operations.'] : []),
    ...(isOutside ? ["The backend's host is not in allowed_hosts, so requests to it are refused."] : []),
    ...(hasAddressWildcard ? ['A wildcard in allowed_hosts never matches an IP address. List each address.'] : []),
    ...backend
      .unusedCredentials()
      .map(
        (name) =>
          `No operation uses the scheme "${name}", or another takes its place, so its credential is never sent.`,
      ),
  ]
}

/** What the log says of an API when it is loaded. */
export function loadWarnings(api: OpenApiSource): string[] {
  const errors = api.description.diagnostics
    .filter(({ severity }) => severity === 'error')
    .map(({ message }) => message)
  const rest =
    errors.length > MOST_SHOWN
      ? [`${plural(errors.length - MOST_SHOWN, 'more error')}; "ferrule check" lists all.`]
      : []
  return [...errors.slice(0, MOST_SHOWN), ...rest, ...settingWarnings(api)]
}
