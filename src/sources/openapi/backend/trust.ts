import { isConstant, type Template } from '../../../core/template.ts'
import { type HostPattern, isListed } from '../../../http-client/allowed-hosts.ts'

/** The URLs of the documents that an API's description is made from. */
export interface Sources {
  openapi: string
  overlays: readonly string[]
}

/** Those that someone else can change under us. One is enough to make the whole description theirs. */
export function remoteSourcesOf({ openapi, overlays }: Sources): string[] {
  return [openapi, ...overlays].filter((url) => !url.startsWith('file:'))
}

/** Where an API's operator says that its requests go. */
export interface Destinations {
  base_url?: Template
  allowed_hosts?: HostPattern[]
}

/** The base URL, unless a caller has a say in it. */
export function fixedBaseUrlOf({ base_url }: Destinations): string | undefined {
  return base_url && isConstant(base_url) ? base_url.join('') : undefined
}

/** A document from a URL can change under us, so it does not decide where secrets go. */
export function mayGetSecrets(url: URL, api: Sources & Destinations): boolean {
  const remote = remoteSourcesOf(api)
  const origins = [...remote, fixedBaseUrlOf(api) ?? ''].map((known) => URL.parse(known)?.origin)
  return remote.length === 0 || origins.includes(url.origin) || isListed(api.allowed_hosts, url)
}
