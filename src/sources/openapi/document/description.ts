import { FerruleError, messageOf } from '../../../base/error.ts'
import { remember } from '../../../base/lazy.ts'
import { forEachPaced } from '../../../base/pace.ts'
import { isObject, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import type { Diagnostic, Warn } from './diagnostics.ts'
import { type DocumentFile, nameOf, type Read } from './file.ts'
import { openApi3 } from './openapi-3.ts'
import type { Operation, Route } from './operation.ts'
import { operationsOf, type Reading, readOperation } from './path-item.ts'
import { References } from './references.ts'
import {
  readRequirements,
  readSecurityScheme,
  type SecurityRequirement,
  type SecurityScheme,
  schemeNameOf,
} from './security.ts'
import { swagger2 } from './swagger-2.ts'

/** An API as its document describes it. */
export interface Description {
  url: string
  root: JsonObject
  /** `2.0`, `3.0`, `3.1` and so on. */
  version: string
  title: string
  about: string
  operations: Operation[]
  /** Every route in the document, those of skipped operations too. */
  routes: Route[]
  securitySchemes: Map<string, SecurityScheme>
  /** What an operation requires unless it says otherwise. */
  security?: SecurityRequirement[]
  /** The server of the document as a whole, if it has a full URL. */
  serverUrl?: string
  references: References
  /** It grows as schemas are converted, which happens at a tool's first use. */
  diagnostics: Diagnostic[]
}

function readVersion({ value, url }: DocumentFile): string {
  const { openapi, swagger } = objectOf(value)
  const declared = openapi ?? swagger
  const match = /^([23])(?:\.(\d+)|$)/.exec(String(declared))
  if (match) return `${match[1]}.${match[2] ?? 0}`
  const message =
    declared === undefined
      ? 'This is not an OpenAPI document: it has no "openapi" or "swagger" field at its top.'
      : `OpenAPI version "${declared}" is not supported. Use Swagger 2.0 or OpenAPI 3.`
  throw new FerruleError('invalid_document', message, { at: nameOf(url) })
}

function absoluteUrl(serverUrl: string, documentUrl: string): string | undefined {
  const url = /[{}]/.test(serverUrl) ? null : URL.parse(serverUrl, documentUrl)
  return url && /^https?:$/.test(url.protocol) ? url.href : undefined
}

/** Runs one step of the reading; if the document defeats it, reports that and goes on. */
function attempt(description: Description, what: string, nodes: unknown[], step: () => void): void {
  try {
    step()
  } catch (error) {
    description.diagnostics.push({ severity: 'error', message: `${what} is skipped. ${messageOf(error)}`, nodes })
  }
}

function readPath(description: Description, reading: Reading, key: string, node: unknown): void {
  const { diagnostics, operations, routes } = description
  const path = key.trim().replace(/^\/?/, '/')
  attempt(description, path, [node], () => {
    const item = reading.references.resolve(node)
    const misplaced = (name: string): void => {
      const message = `"${name}" under ${path} is skipped, as it is not a method. Check its spelling and indentation.`
      diagnostics.push({ severity: 'error', message, nodes: [item[name], node] })
    }
    for (const [method, written] of operationsOf(item, misplaced)) {
      const route = { method, path }
      const warn: Warn = (message, inner) => {
        const nodes = [inner, written]
        diagnostics.push({ severity: 'warning', message: `${method} ${path}: ${message}`, kind: message, nodes })
      }
      routes.push(route)
      attempt(description, `${method} ${path}`, [written, node], () => {
        const operation = readOperation(route, item, written, reading, warn)
        Object.assign(route, { path: operation.path, spanning: operation.spanning })
        operations.push(operation)
      })
    }
  })
}

/** Reads a Swagger 2.0 or OpenAPI 3 document, with its overlays and the files it refers to. */
export async function loadDescription(url: string, readFile: Read, overlayUrls: string[] = []): Promise<Description> {
  const diagnostics: Diagnostic[] = []
  const read: Read = async (location, referrer) => {
    const file = await readFile(location, referrer)
    for (const warning of file.warnings ?? []) {
      // A place is looked for in the document and the files that it refers to, so an overlay has to be named.
      const message = overlayUrls.includes(location) ? `${nameOf(location)}: ${warning}` : warning
      diagnostics.push({ severity: 'warning', message, nodes: [file.value] })
    }
    return file
  }
  let file = await read(url)
  const version = readVersion(file)
  if (overlayUrls.length > 0) {
    const { applyOverlays } = await import('./overlay.ts')
    file = applyOverlays(file, await Promise.all(overlayUrls.map((overlay) => read(overlay))), diagnostics)
  }
  const references = new References(file)
  const root = objectOf(file.value)
  // From 3.2 on, a security requirement may name a scheme by URI. The name of a component comes first.
  const components = objectOf(objectOf(root.components).securitySchemes)
  const isSchemeUri = (name: string): boolean => /[/#]/.test(name) && !Object.hasOwn(components, name)
  await references.loadFrom(file, read, Number(version) >= 3.2 ? isSchemeUri : undefined)

  const serverUrls = new Map<string, string>()
  const schemeNames = new Map<string, string>()
  const securitySchemes = new Map<string, SecurityScheme>()
  const reading: Reading = {
    root,
    references,
    dialect: version.startsWith('2') ? swagger2(root, references, file.url) : openApi3(root, references),
    absoluteUrl: (server) => remember(serverUrls, server, () => absoluteUrl(server, file.url) ?? '') || undefined,
    schemeName: (written) =>
      remember(schemeNames, written, () =>
        schemeNameOf(written, reading.dialect.securitySchemes, securitySchemes, references),
      ),
  }
  const info = objectOf(references.peek(root.info))
  const description: Description = {
    url,
    root,
    version,
    title: stringOf(info.title)?.trim() || 'API',
    about: stringOf(info.summary ?? references.peek(info.description))?.trim() ?? '',
    operations: [],
    routes: [],
    securitySchemes,
    references,
    diagnostics,
  }
  for (const [name, node] of Object.entries(reading.dialect.securitySchemes)) {
    attempt(description, `The security scheme "${name}"`, [node], () => {
      securitySchemes.set(name, readSecurityScheme(references.resolve(node)))
    })
  }
  attempt(description, "The document's server", [root], () => {
    const described = { item: {}, operation: {}, parameters: [], warn(): void {} }
    description.serverUrl = reading.absoluteUrl(reading.dialect.serverUrl(described))
  })
  description.security = readRequirements(references.peek(root.security), reading.schemeName)
  if (root.paths != null && !isObject(root.paths)) {
    throw new FerruleError('invalid_document', '"paths" must map each path to its operations.', { at: nameOf(url) })
  }
  const paths = Object.entries({ ...references.resolve(root.paths), ...objectOf(root['x-ms-paths']) })
  await forEachPaced(paths, ([key, node]) => {
    if (!key.startsWith('x-')) readPath(description, reading, key, node)
  })
  return description
}
