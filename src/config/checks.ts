import { type ErrorAt, errorsUnder } from '../base/error.ts'
import { isLoopback } from '../base/http.ts'
import { didYouMean } from '../base/suggest.ts'
import type { KeyPath } from '../base/yaml.ts'
import { headersIn, type Template, urlPartAfter } from '../core/template.ts'
import { type JsonObject, objectOf, ownValue } from '../json/value.ts'
import type { ApiConfig, Config } from './config.ts'
import { isPersonal } from './credentials.ts'
import { Mistakes } from './mistakes.ts'
import { checkSignIn } from './sign-in.ts'

const CALLER_CREDENTIALS = ['authorization', 'x-api-key']

/** Checks the names by which one key refers to another. It takes the config as written, whatever else is wrong there. */
export function checkNames({ apis, servers, consumers, oauth }: JsonObject, mistakes: Mistakes): void {
  const sections = { apis: objectOf(apis), servers: objectOf(servers ?? apis) }
  function check(section: keyof typeof sections, names: unknown, path: KeyPath): void {
    for (const name of Object.keys(objectOf(names))) {
      // Such a key lacks the space after its colon, and may hold a secret.
      if (Object.hasOwn(sections[section], name) || name.includes(':') || mistakes.isFull) continue
      const known = Object.keys(sections[section])
      if (known.length === 0) return
      const remedy = didYouMean(name, known) || ` Those under "${section}" are: ${known.join(', ')}.`
      mistakes.add([...path, name], `There is no ${section === 'apis' ? 'API' : 'server'} named "${name}".${remedy}`)
    }
  }
  for (const [name, server] of Object.entries(objectOf(servers))) {
    check('apis', objectOf(server).apis ?? { [name]: {} }, ['servers', name, 'apis'])
  }
  for (const [name, consumer] of Object.entries(objectOf(consumers))) {
    check('servers', objectOf(consumer).subscriptions, ['consumers', name, 'subscriptions'])
    check('apis', objectOf(consumer).credentials, ['consumers', name, 'credentials'])
  }
  check('servers', objectOf(oauth).subscriptions, ['oauth', 'subscriptions'])
}

function checkServers(config: Config): void {
  const servers = Object.entries(config.servers)
  if (servers.length === 0) throw config.errorAt(['servers'], 'Name at least one server, or remove the key.')
  for (const [name, { apis }] of servers) {
    if (Object.keys(apis).length === 0) {
      throw config.errorAt(['servers', name, 'apis'], 'Name at least one API, or remove the key.')
    }
  }
}

function checkOwnCredentials(config: Config, consumer: string, byApi: Record<string, object>): void {
  const path = ['consumers', consumer, 'credentials']
  for (const [api, own] of Object.entries(byApi)) {
    const scheme = Object.keys(own).find((name) => isPersonal(config.apis[api]?.credentials[name]))
    if (scheme)
      throw config.errorAt([...path, api, scheme], "The API's credential is personal, and never falls back to this.")
  }
}

function checkPersonal({ credentials }: ApiConfig, { sign_in }: Config, errorAt: ErrorAt): void {
  for (const [scheme, given] of Object.entries(credentials)) {
    if (objectOf(given).personal === 'sign_in' && !sign_in)
      throw errorAt(['credentials', scheme, 'personal'], 'This needs "sign_in".')
  }
}

function checkConsumers(config: Config): void {
  const { consumers = {}, oauth, sign_in, errorAt } = config
  const owners = new Map<string, string>()
  for (const [name, consumer] of Object.entries(consumers)) {
    for (const kind of ['client_ids', 'groups', 'people'] as const) {
      if (consumer[kind].length === 0 || oauth || (sign_in && kind !== 'client_ids')) continue
      throw errorAt(['consumers', name, kind], `This needs ${kind === 'client_ids' ? '' : '"sign_in" or '}"oauth".`)
    }
    checkOwnCredentials(config, name, consumer.credentials ?? {})
    for (const kind of ['keys', 'client_ids'] as const) {
      for (const [index, value] of consumer[kind].entries()) {
        const owner = owners.get(`${kind} ${value}`) ?? name
        if (owner !== name) throw errorAt(['consumers', name, kind, index], `The consumer "${owner}" has this too.`)
        owners.set(`${kind} ${value}`, name)
      }
    }
  }
}

function checkCallerHosts({ base_url = [], allowed_hosts }: ApiConfig, errorAt: ErrorAt): void {
  const isCallers = base_url.some(
    (part, index) => typeof part !== 'string' && urlPartAfter(base_url.slice(0, index)) !== 'path',
  )
  if (isCallers && !allowed_hosts) {
    throw errorAt(['base_url'], 'Its host comes from the caller, so this API needs allowed_hosts.')
  }
}

function checkForwarding({ base_url = [], headers }: ApiConfig, errorAt: ErrorAt): void {
  const check = (template: Template, path: KeyPath): void => {
    const header = headersIn(template).find((name) => CALLER_CREDENTIALS.includes(name))
    if (!header) return
    const message = `The header ${header} admits callers to the gateway, so it may not go to a backend.`
    throw errorAt(path, `${message} Use "credentials", or another header.`)
  }
  check(base_url, ['base_url'])
  for (const template of Object.values(headers)) check(template, ['headers'])
}

function checkNoExchange({ credentials }: ApiConfig, errorAt: ErrorAt): void {
  for (const [scheme, given] of Object.entries(credentials)) {
    if (objectOf(given).grant !== 'token_exchange') continue
    throw errorAt(['credentials', scheme, 'grant'], 'Only callers admitted by "oauth" have a token to exchange.')
  }
}

function checkApis(config: Config, mistakes: Mistakes): void {
  const guarded = Object.values(config.servers).filter((server) => server.readsCredentials)
  for (const [name, api] of Object.entries(config.apis)) {
    const errorAt = errorsUnder(config.errorAt, 'apis', name)
    mistakes.attempt(() => checkCallerHosts(api, errorAt))
    mistakes.attempt(() => checkPersonal(api, config, errorAt))
    if (guarded.some(({ apis }) => ownValue(apis, name))) mistakes.attempt(() => checkForwarding(api, errorAt))
    if (!config.oauth) mistakes.attempt(() => checkNoExchange(api, errorAt))
  }
}

/** The rules that span several keys. */
export function checkAcrossKeys(config: Config): void {
  const mistakes = new Mistakes(config.errorAt)
  mistakes.attempt(() => checkServers(config))
  mistakes.attempt(() => checkConsumers(config))
  mistakes.attempt(() => checkSignIn(config))
  checkApis(config, mistakes)
  mistakes.assertNone()
}

/** The rules of a gateway that listens. */
export function checkExposure({ listen, servers, consumers, oauth, sign_in, errorAt }: Config): void {
  const { host } = listen
  if (isLoopback(host)) return
  const open = Object.entries(servers).find(([, server]) => !server.public && !(consumers ?? oauth ?? sign_in))
  if (open) {
    const remedy = 'Add "consumers" or "oauth" to a config file, or mean it with "public: true" (--public).'
    throw errorAt(['listen', 'host'], `Anyone who can reach ${host} could call the server "${open[0]}". ${remedy}`)
  }
  if (oauth && !listen.public_url) {
    throw errorAt(['listen', 'public_url'], 'With "oauth", set this to the URL at which clients reach the gateway.')
  }
}
