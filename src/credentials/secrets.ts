import { percentEncode } from '../base/http.ts'
import { isSecret } from '../base/secret.ts'
import { isConstant, type Template } from '../core/template.ts'
import type { Credential } from './credential.ts'
import { Masker } from './mask.ts'

interface Settings {
  base_url?: Template
  headers: Record<string, Template>
  secrets: readonly string[]
}

/** Some credentials only say who calls, and an API's data is full of such values. */
function isIdentifierName(name: string): boolean {
  return /([-_]id|(client|account|tenant)(id)?|user(name)?|email)$/i.test(name)
}

/** A masker for an API's credentials, and for whatever else in its config is a secret. */
export function maskerFor({ base_url = [], headers, secrets }: Settings, credentials: readonly Credential[]): Masker {
  const inHeaders = Object.entries(headers)
    .filter(([, template]) => isConstant(template))
    .map(([name, template]) => ({ name, value: template.join('') }))
    .filter(({ name, value }) => isSecret(name, value))
    .map(({ name, value }) => ({ name, secrets: [value.replace(/^[A-Za-z]+ /, '')] }))
  const [, baseQuery = ''] = base_url.join('').split('?')
  const inBaseUrl = [...new URLSearchParams(baseQuery)]
    .filter(([name, value]) => isSecret(name, value))
    .map(([name, value]) => ({ name, secrets: [value] }))
  const sent = [...inHeaders, ...inBaseUrl, ...credentials]
  return new Masker({
    possible: [...secrets, ...sent.flatMap((one) => one.secrets)],
    certain: sent.filter(({ name }) => !isIdentifierName(name)).flatMap((one) => one.secrets),
    queryPairs: credentials
      .filter((one) => one.in === 'query' && typeof one.value === 'string')
      .map(({ name, value }) => `${percentEncode(name)}=${value}`),
  })
}
