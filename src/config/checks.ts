import { type ErrorAt, errorsUnder } from '../base/error.ts'
import { isLoopback } from '../base/http.ts'
import { didYouMean } from '../base/suggest.ts'
import { headersIn, type Template, urlPartAfter } from '../base/template.ts'
import type { KeyPath } from '../base/yaml.ts'
import { objectOf, ownValue } from '../json/value.ts'
import type { ApiConfig, Config } from './config.ts'

const CALLER_CREDENTIALS = ['authorization', 'x-api-key']

function assertKnown(config: Config, section: 'apis' | 'servers', names: object, path: KeyPath): void {
  const known = Object.keys(config[section])
  const name = Object.keys(names).find((one) => !known.includes(one))
  if (name === undefined) return
  const remedy = didYouMean(name, known) || ` Those under "${section}" are: ${known.join(', ')}.`
  throw config.errorAt(
    [...path, name],
    `There is no ${section === 'apis' ? 'API' : 'server'} named "${name}".${remedy}`,
  )
}

function checkServers(config: Config): void {
  const servers = Object.entries(config.servers)
  if (servers.length === 0) throw config.errorAt(['servers'], 'Name at least one server, or remove the key.')
  for (const [name, { apis }] of servers) {
    if (Object.keys(apis).length === 0) {
      throw config.errorAt(['servers', name, 'apis'], 'Name at least one API, or remove the key.')
    }
    assertKnown(config, 'apis', apis, ['servers', name, 'apis'])
  }
}

function checkConsumers(config: Config): void {
  const { consumers = {}, oauth, errorAt } = config
  const owners = new Map<string, string>()
  for (const [name, consumer] of Object.entries(consumers)) {
    assertKnown(config, 'servers', consumer.subscriptions, ['consumers', name, 'subscriptions'])
    for (const kind of ['client_ids', 'groups', 'people'] as const) {
      if (consumer[kind].length > 0 && !oauth) throw errorAt(['consumers', name, kind], 'This needs "oauth".')
    }
    for (const kind of ['keys', 'client_ids'] as const) {
      for (const [index, value] of consumer[kind].entries()) {
        const owner = owners.get(`${kind} ${value}`) ?? name
        if (owner !== name) throw errorAt(['consumers', name, kind, index], `The consumer "${owner}" has this too.`)
        owners.set(`${kind} ${value}`, name)
      }
    }
  }
  if (oauth) assertKnown(config, 'servers', oauth.subscriptions, ['oauth', 'subscriptions'])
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

function checkApis(config: Config): void {
  const guarded = Object.values(config.servers).filter((server) => server.readsCredentials)
  for (const [name, api] of Object.entries(config.apis)) {
    const errorAt = errorsUnder(config.errorAt, 'apis', name)
    checkCallerHosts(api, errorAt)
    if (guarded.some(({ apis }) => ownValue(apis, name))) checkForwarding(api, errorAt)
    if (!config.oauth) checkNoExchange(api, errorAt)
  }
}

/** The rules that span several keys. */
export function checkAcrossKeys(config: Config): void {
  checkServers(config)
  checkConsumers(config)
  checkApis(config)
}

/** The rules of a gateway that listens. */
export function checkExposure({ listen, servers, consumers, oauth, errorAt }: Config): void {
  const { host } = listen
  if (isLoopback(host)) return
  const open = Object.entries(servers).find(([, server]) => !server.public && !consumers && !oauth)
  if (open) {
    const remedy = 'Add "consumers" or "oauth" to a config file, or mean it with "public: true" (--public).'
    throw errorAt(['listen', 'host'], `Anyone who can reach ${host} could call the server "${open[0]}". ${remedy}`)
  }
  if (oauth && !listen.public_url) {
    throw errorAt(['listen', 'public_url'], 'With "oauth", set this to the URL at which clients reach the gateway.')
  }
}
