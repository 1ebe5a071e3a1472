// Who may call. It is built from the config alone, so no API's trouble can delay it.
import { Directory } from '../access/directory.ts'
import { Gate } from '../access/gate.ts'
import type { FetchJson } from '../access/issuer-keys.ts'
import type { TokenVerifier } from '../access/tokens.ts'
import { remember } from '../base/lazy.ts'
import type { Config, ServerConfig } from '../config/config.ts'
import { download } from '../http-client/download.ts'
import type { Pools } from '../http-client/pools.ts'
import type { SignIn } from '../sign-in/sign-in.ts'
import type { Services } from './services.ts'

const ISSUER_LIMITS = { timeout: 5000, maxSize: 2 ** 20, sizeSetting: 'a key set' }

function jsonFetcher(pools: Pools): FetchJson {
  const dispatcher = pools.for('issuer')
  return async (url) => {
    const { bytes } = await download(url, { ...ISSUER_LIMITS, dispatcher: dispatcher() })
    try {
      return JSON.parse(bytes.toString())
    } catch {
      throw new Error('answers with something other than JSON')
    }
  }
}

type GateOf = (server: string) => Gate

/** Makes the servers' gates, once for each config. */
export class Access {
  readonly #services: Services
  readonly #byConfig = new WeakMap<Config, Promise<GateOf>>()
  readonly #signIns = new Map<string, Promise<SignIn>>()
  #tokens: TokenVerifier | undefined

  constructor(services: Services) {
    this.#services = services
  }

  async gateOf(server: string, config: Config): Promise<Gate> {
    return (await remember(this.#byConfig, config, () => this.#build(config)))(server)
  }

  /** The same one for the same settings, so that what it revokes, it also forgets. */
  signInFor({ sign_in, listen }: Config): Promise<SignIn> | undefined {
    // An edit that adds the store takes a restart, and until then nobody signs in.
    if (!sign_in || !this.#services.store.hasSecret) return undefined
    return remember(this.#signIns, JSON.stringify([sign_in, listen.public_url]), async () => {
      const { SignIn } = await import('../sign-in/sign-in.ts')
      return new SignIn(sign_in, listen.public_url as string, this.#services)
    })
  }

  /** What all the gates of a config share. */
  async #build(config: Config): Promise<GateOf> {
    await Directory.prepare(config.consumers)
    const services = {
      counters: this.#services.counters,
      tokens: await this.#verifierFor(config),
      signIn: await this.signInFor(config),
    }
    const gates = new Map<string, Gate>()
    return (name) => remember(gates, name, () => new Gate(name, config.servers[name] as ServerConfig, config, services))
  }

  /** The same verifier, with the keys that it knows, for as long as the issuer is the same. */
  async #verifierFor({ oauth }: Config): Promise<TokenVerifier | undefined> {
    if (!oauth) return undefined
    const known = this.#tokens
    if (known?.keys.issuer === oauth.issuer && known.keys.jwksUri === oauth.jwks_uri) return known
    const [{ TokenVerifier }, { IssuerKeys }] = await Promise.all([
      import('../access/tokens.ts'),
      import('../access/issuer-keys.ts'),
    ])
    const { pools, log } = this.#services
    this.#tokens = new TokenVerifier(new IssuerKeys(oauth.issuer, oauth.jwks_uri, jsonFetcher(pools), log))
    return this.#tokens
  }
}
