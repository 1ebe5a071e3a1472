// Which of a server's sources a resource's URI belongs to. A URI changes only where it could mean two of them.
import { lazy } from '../base/lazy.ts'
import { parseWire } from '../json/members.ts'
import { isObject, type JsonObject, objectOf } from '../json/value.ts'
import { toWire, type Wire } from '../json/wire.ts'
import type { Provider } from './features.ts'

interface Claims {
  provider: Provider
  uris: Set<string>
  /** Each as the literal pieces between its variables. */
  templates: string[][]
  schemes: Set<string>
}

const SCHEME = /^(?:[a-z][a-z\d+.-]*:(?:\/\/)?)?/i

/** Where MCP Apps, in its standard and its earlier forms, names a tool's page. */
const PAGE_KEYS = ['ui/resourceUri', 'openai/outputTemplate']

function schemeOf(uri: string): string {
  return SCHEME.exec(uri)?.[0] ?? ''
}

/** A variable may stand for any text, so each piece is taken where it first fits. */
function fits([first = '', ...pieces]: string[], uri: string): boolean {
  const last = pieces.pop()
  if (last === undefined || !uri.startsWith(first)) return uri === first
  let at = first.length
  for (const piece of pieces) {
    at = uri.indexOf(piece, at)
    if (at < 0) return false
    at += piece.length
  }
  return uri.length - last.length >= at && uri.endsWith(last)
}

function claimsOf(provider: Provider): Claims {
  const { resources = [], resourceTemplates = [], tools = [] } = provider.features.lists
  // A tool's page need not be listed.
  const pages = tools.flatMap(({ _meta }) => [
    objectOf(objectOf(_meta).ui).resourceUri,
    ...PAGE_KEYS.map((key) => objectOf(_meta)[key]),
  ])
  const uris = [...resources.map(({ uri }) => uri), ...pages].filter((uri) => typeof uri === 'string')
  const templates = resourceTemplates.map(({ uriTemplate }) => uriTemplate as string)
  return {
    provider,
    uris: new Set(uris),
    templates: templates.map((template) => template.split(/\{[^}]*\}/)),
    schemes: new Set([...uris, ...templates].map(schemeOf)),
  }
}

function hasTemplate({ templates }: Claims, uri: string): boolean {
  return templates.some((template) => fits(template, uri))
}

function has(claims: Claims, uri: string): boolean {
  return claims.uris.has(uri) || hasTemplate(claims, uri)
}

export class Uris {
  readonly providers: readonly Provider[]
  readonly #claims = lazy(() => this.providers.map(claimsOf))

  constructor(providers: readonly Provider[]) {
    this.providers = providers.filter(({ resources }) => resources)
  }

  /** Whether any of a source's URIs might have to change. */
  mayChange(api: string): boolean {
    return this.providers.length > 1 && this.providers.some(({ name }) => name === api)
  }

  /** A URI or a template as clients see it: where another source has it too, the API's name follows the scheme. */
  expose(api: string, uri: string): string {
    if (!this.mayChange(api)) return uri
    const scheme = schemeOf(uri)
    const own = this.#claims().find(({ provider }) => provider.name === api) as Claims
    // Two copies of one server may also hand out the same URI that neither lists.
    const isRival = (other: Claims): boolean => has(other, uri) || (!has(own, uri) && other.schemes.has(scheme))
    const isContested = this.#claims().some((other) => other !== own && isRival(other))
    return isContested ? `${scheme}${api}/${uri.slice(scheme.length)}` : uri
  }

  /** The sources that may have what a client names, the likeliest first, each with its own URI for it. */
  resolve(exposed: string): { provider: Provider; uri: string }[] {
    const scheme = schemeOf(exposed)
    if (this.providers.length === 1) return this.providers.map((provider) => ({ provider, uri: exposed }))
    const all = this.#claims()
    for (const { provider } of all) {
      const start = `${scheme}${provider.name}/`
      const uri = scheme + exposed.slice(start.length)
      if (exposed.startsWith(start) && this.expose(provider.name, uri) === exposed) return [{ provider, uri }]
    }
    const tests = [
      (claims: Claims): boolean => hasTemplate(claims, exposed),
      ({ uris }: Claims): boolean => uris.has(exposed),
      ({ schemes }: Claims): boolean => schemes.has(scheme),
    ]
    const likeliest = tests.map((test) => all.filter(test)).find((found) => found.length > 0) ?? all
    return likeliest.map(({ provider }) => ({ provider, uri: exposed }))
  }

  /** Changes the URIs in a link, an embedded resource, a prompt's message, a list's entry or a tool's `_meta`. */
  rewrite(api: string, value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.rewrite(api, item))
    if (!isObject(value)) return value
    const copy: JsonObject = { ...value }
    for (const key of ['uri', 'uriTemplate', 'resourceUri', ...PAGE_KEYS]) {
      if (typeof copy[key] === 'string') copy[key] = this.expose(api, copy[key])
    }
    for (const key of ['resource', 'content', '_meta', 'ui']) if (key in copy) copy[key] = this.rewrite(api, copy[key])
    return copy
  }

  /** The same for finished JSON, which is parsed only if it may name a resource. */
  rewriteWire(api: string, json: Wire): Wire {
    if (!this.mayChange(api) || !/(uri|outputTemplate)":/i.test(json)) return json
    return toWire(this.rewrite(api, parseWire(json)))
  }
}
