import { resolve } from 'node:path'
import { unescape as percentDecode } from 'node:querystring'
import { fileURLToPath, pathToFileURL } from 'node:url'
import type * as z from 'zod'
import type { ErrorAt } from '../base/error.ts'
import { basicAuthorization } from '../base/http.ts'
import { packagePath } from '../base/package.ts'
import type { KeyPath } from '../base/yaml.ts'
import { isConstant } from '../core/template.ts'
import { mapValues } from '../json/value.ts'
import type { apiSchema } from './api.ts'

type ParsedApi = z.output<typeof apiSchema>

function namesPath(url: URL): boolean {
  try {
    fileURLToPath(url)
    return true
  } catch {
    return false
  }
}

/**
 * Many services keep their document behind the API's login. Without a `base_url` nothing says that the document's host
 * is the backend: it may be a code host, which must not get the backend's key.
 */
function backendHeadersFor(document: URL, { base_url, headers }: ParsedApi): Record<string, string> {
  if (!base_url || !isConstant(base_url) || new URL(base_url.join('')).origin !== document.origin) return {}
  const fixed = Object.entries(headers).filter(([name, value]) => name !== 'accept' && isConstant(value))
  return Object.fromEntries(fixed.map(([name, value]) => [name, value.join('')]))
}

/** An API with no document of its own is served from one that the package ships. */
function documentOf({ openapi, wildcard, base_url }: ParsedApi, errorAt: ErrorAt): string {
  if (!wildcard) {
    if (openapi !== undefined) return openapi
    throw errorAt(
      [],
      '"openapi" is required. For an API with no document, set "wildcard: true"; for an MCP server, "mcp".',
    )
  }
  if (openapi !== undefined) throw errorAt(['wildcard'], 'Give an OpenAPI document or this, not both.')
  if (!base_url) throw errorAt(['wildcard'], 'An API with no document needs base_url (--base-url).')
  return packagePath('wildcard.openapi.json')
}

/** The API with its documents as URLs and its `tls` paths absolute. */
export function withLocations(api: ParsedApi, folder: string, errorAt: ErrorAt): ParsedApi & { openapi: string } {
  function urlOf(location: string, path: KeyPath): URL {
    if (!/^[a-z][a-z\d+.-]+:\/\//i.test(location)) return pathToFileURL(resolve(folder, location))
    const url = URL.parse(location)
    if (!url || !/^(https?|file):$/.test(url.protocol)) throw errorAt(path, 'Expected a path, or an http or https URL.')
    if (url.protocol === 'file:' && !namesPath(url))
      throw errorAt(path, 'This file URL names no path. Give a plain path.')
    url.hash = ''
    return url
  }
  const overlays = api.overlays.map((overlay, index) => {
    const { href, username, password } = urlOf(overlay, ['overlays', index])
    if (username || password) throw errorAt(['overlays', index], "An overlay's URL cannot have user info.")
    return href
  })
  const tls = api.tls && mapValues(api.tls, (path) => path && resolve(folder, path))
  if (api.mcp !== undefined) return { ...api, openapi: '', tls }
  const openapi = urlOf(documentOf(api, errorAt), ['openapi'])
  const { username, password } = openapi
  // Left in the URL, user info would pass to every relative server URL of the document.
  const login = (username || password) && {
    authorization: basicAuthorization(percentDecode(`${username}:${password}`)),
  }
  const own = { ...login, ...api.document_headers }
  return {
    ...api,
    openapi: Object.assign(openapi, { username: '', password: '' }).href,
    overlays,
    document_headers: Object.keys(own).length > 0 ? own : backendHeadersFor(openapi, api),
    tls,
  }
}
