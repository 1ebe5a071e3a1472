import { isUtf8 } from 'node:buffer'
import { type HttpReply, percentEncode } from '../base/http.ts'
import { mapValues } from '../base/json.ts'
import { escapeRegExp } from '../base/text.ts'
import type { Outgoing } from './exchange.ts'

export const MASK = '***'

/** A shorter secret is not looked for on its own, since ordinary text would match it. */
const SHORTEST_SECRET = 6

/** A request as it goes on the wire, safe to show. */
export interface ShownRequest {
  method: string
  url: string
  headers: Record<string, string>
  body?: Buffer
}

/** How a secret may stand in a backend's answer. Some JSON writers escape slashes. */
function formsOf(secret: string): string[] {
  if (secret.length < SHORTEST_SECRET) return []
  const inJson = JSON.stringify(secret).slice(1, -1)
  return [secret, percentEncode(secret), inJson, inJson.replaceAll('/', '\\/')]
}

/** Keeps the gateway's secrets out of what it shows and passes on. */
export class Masker {
  readonly #secrets: string[]
  readonly #queryPair: RegExp | undefined

  /** `queryPairs` are the credentials that stand in a URL, as `name=value`. */
  constructor(secrets: readonly string[], queryPairs: readonly string[]) {
    this.#secrets = [...new Set(secrets.flatMap(formsOf))].sort((a, b) => b.length - a.length)
    const pairs = queryPairs.map(escapeRegExp).join('|')
    this.#queryPair = pairs ? new RegExp(`(?<=[?&;]|\\\\u0026)(?:${pairs})(?![\\w%.~-])`, 'g') : undefined
  }

  #maskLinks(text: string): string {
    return this.#queryPair ? text.replace(this.#queryPair, (pair) => pair.replace(/=.*/, `=${MASK}`)) : text
  }

  text(text: string, tokens: readonly string[] = []): string {
    const masked = this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), this.#maskLinks(text))
    // Most texts are headers, far shorter than a token.
    const possible = tokens.filter((token) => token.length <= text.length)
    return possible.flatMap(formsOf).reduce((rest, token) => rest.replaceAll(token, MASK), masked)
  }

  /** Backends echo credentials in links and in errors. The data of a successful answer is otherwise left exact. */
  reply(reply: HttpReply, tokens: readonly string[]): HttpReply {
    if (this.#secrets.length === 0 && tokens.length === 0 && !this.#queryPair) return reply
    const mask = (text: string): string => this.text(text, tokens)
    const headers = mapValues(reply.headers, (value) => (Array.isArray(value) ? value.map(mask) : value && mask(value)))
    let { body } = reply
    if ((reply.status >= 300 || this.#queryPair) && isUtf8(body)) {
      const text = body.toString()
      const masked = reply.status >= 300 ? mask(text) : this.#maskLinks(text)
      if (masked !== text) body = Buffer.from(masked)
    }
    return { status: reply.status, statusText: mask(reply.statusText), headers, body }
  }

  /** Adds the headers that the HTTP client will, and hides those that the config supplies. */
  request(
    { origin, path, method, headers, body }: Outgoing,
    supplied: ReadonlySet<string>,
    cookies: ReadonlySet<string>,
  ): ShownRequest {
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
