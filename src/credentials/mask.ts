import { isUtf8 } from 'node:buffer'
import { type HttpReply, headerOf } from '../base/http.ts'
import { remember } from '../base/lazy.ts'
import { isTextType } from '../base/media-type.ts'
import { escapeRegExp } from '../base/text.ts'
import type { Preview } from '../core/tool.ts'
import type { Outgoing } from '../http-client/exchange.ts'
import { mapValues } from '../json/value.ts'
import { type Echo, echoOf } from './echo.ts'

export const MASK = '***'

/** A shorter secret is not looked for on its own, since ordinary text would match it. */
const SHORTEST_SECRET = 6

/** Whether a secret is so unlike ordinary data that finding it in an answer is no coincidence. */
function isDistinctive(secret: string): boolean {
  return secret.length >= 12 && /[^\d.-]/.test(secret)
}

interface Secrets {
  /** All that may be secret. */
  possible: readonly string[]
  /** Those of them that are known to grant access. */
  certain: readonly string[]
  /** The credentials that stand in a URL, as `name=value`. */
  queryPairs: readonly string[]
}

/** The longest come first, since one may hold another. */
function echoesOf(secrets: readonly string[]): Echo[] {
  const searched = [...new Set(secrets)].filter((secret) => secret.length >= SHORTEST_SECRET)
  return searched.sort((a, b) => b.length - a.length).map(echoOf)
}

function maskAll(text: string, echoes: readonly Echo[]): string {
  return echoes.reduce((rest, echo) => (rest.includes(echo.core) ? rest.replace(echo.pattern(), MASK) : rest), text)
}

/** Most other charsets extend ASCII, and Latin-1 keeps their bytes. A file that is not text stays whole. */
function rewritten(body: Buffer, type: string, rewrite: (text: string) => string): Buffer {
  const encoding = isUtf8(body) ? 'utf8' : 'latin1'
  if (encoding === 'latin1' && !isTextType(type)) return body
  const text = body.toString(encoding)
  const changed = rewrite(text)
  return changed === text ? body : Buffer.from(changed, encoding)
}

/** Keeps the gateway's secrets out of what it shows and passes on. */
export class Masker {
  readonly #secrets: Echo[]
  /** Those that are masked even in the data of a successful answer. */
  readonly #unmistakable: Echo[]
  /** The same with a request's tokens, which for a person are the same list at each call. */
  readonly #withTokens = new WeakMap<readonly string[], Echo[]>()
  readonly #queryPairs: readonly string[]
  readonly #queryPair: RegExp | undefined

  constructor({ possible, certain, queryPairs }: Secrets) {
    this.#secrets = echoesOf(possible)
    this.#unmistakable = echoesOf(certain.filter(isDistinctive))
    this.#queryPairs = queryPairs
    const pairs = queryPairs.map(escapeRegExp).join('|')
    this.#queryPair = pairs ? new RegExp(`(?<=[?&;]|\\\\u0026)(?:${pairs})(?![\\w%.~-])`, 'g') : undefined
  }

  #maskLinks(text: string): string {
    return this.#queryPair ? text.replace(this.#queryPair, (pair) => pair.replace(/=.*/, `=${MASK}`)) : text
  }

  text(text: string, tokens: readonly string[] = []): string {
    // Most texts are headers, far shorter than a token.
    const fitting = tokens.filter((token) => token.length <= text.length)
    const masked = maskAll(this.#maskLinks(text), this.#secrets)
    return fitting.length > 0 ? maskAll(masked, echoesOf(fitting)) : masked
  }

  /** Backends echo credentials in headers, links, errors and data. */
  reply(reply: HttpReply, tokens: readonly string[]): HttpReply {
    if (this.#secrets.length === 0 && tokens.length === 0 && !this.#queryPair) return reply
    const mask = (text: string): string => this.text(text, tokens)
    const type = headerOf(reply.headers, 'content-type') ?? ''
    const body = reply.status >= 300 ? rewritten(reply.body, type, mask) : this.data(reply.body, tokens, type)
    const statusText = mask(reply.statusText)
    const isChanged = (text: string): boolean => mask(text) !== text
    const names = Object.keys(reply.headers).filter((name) => isChanged(headerOf(reply.headers, name) ?? ''))
    const masked = { body: body !== reply.body || statusText !== reply.statusText, headers: names }
    if (!masked.body && names.length === 0) return reply
    const headers = mapValues(reply.headers, (value) => (Array.isArray(value) ? value.map(mask) : value && mask(value)))
    return { ...reply, statusText, headers, body, masked }
  }

  /** Data stays exact but for what can only be a secret. It seldom holds one, so its bytes are searched undecoded. */
  data(body: Buffer, tokens: readonly string[], type = ''): Buffer {
    const echoes = remember(this.#withTokens, tokens, () => [
      ...this.#unmistakable,
      ...echoesOf(tokens.filter(isDistinctive)),
    ])
    const found = echoes.filter(({ core }) => body.includes(core))
    if (found.length === 0 && !this.#queryPairs.some((pair) => body.includes(pair))) return body
    return rewritten(body, type, (text) => maskAll(this.#maskLinks(text), found))
  }

  /** Adds the headers that the HTTP client will, and hides those that the config supplies. */
  request(
    { origin, path, method, headers, body }: Outgoing,
    supplied: ReadonlySet<string>,
    cookies: ReadonlySet<string>,
  ): Preview {
    const maskCookies = (text: string): string =>
      text.replace(/([^=; ]+)=[^;]*/g, (pair, name: string) =>
        supplied.has('cookie') || cookies.has(name) ? `${name}=${MASK}` : pair,
      )
    const shown = mapValues(headers, (value, name) => {
      if (name === 'cookie') return maskCookies(value)
      if (!supplied.has(name) || /^(accept|content-type|user-agent)$/.test(name)) return this.text(value)
      return (/^(bearer|basic|token) /i.exec(value)?.[0] ?? '') + MASK
    })
    const bytes = body === undefined ? undefined : Buffer.from(body)
    const hasLength = bytes?.length || /^(POST|PUT|PATCH|QUERY)$/.test(method)
    const framing: Record<string, string> = hasLength ? { 'content-length': String(bytes?.length ?? 0) } : {}
    return {
      method,
      url: origin + this.text(path),
      headers: { host: new URL(origin).host, ...shown, ...framing },
      body: bytes,
    }
  }
}
