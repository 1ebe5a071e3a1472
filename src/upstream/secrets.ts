import { isSecretName, percentEncode } from '../base/http.ts'
import { isConstant, type Template } from '../base/template.ts'
import type { Credential } from './credentials.ts'
import { Masker } from './mask.ts'

interface Settings {
  base_url?: Template
  headers: Record<string, Template>
  secrets: readonly string[]
}

/** A masker for an API's credentials, and for whatever else in its config has the name of a secret. */
export function maskerFor({ base_url = [], headers, secrets }: Settings, credentials: readonly Credential[]): Masker {
  const inHeaders = Object.entries(headers)
    .filter(([name, template]) => isSecretName(name) && isConstant(template))
    .map(([, template]) => template.join('').replace(/^[A-Za-z]+ /, ''))
  const [, baseQuery = ''] = base_url.join('').split('?')
  const inBaseUrl = [...new URLSearchParams(baseQuery)].filter(([name]) => isSecretName(name)).map(([, value]) => value)
  return new Masker(
    [...secrets, ...inHeaders, ...inBaseUrl, ...credentials.flatMap((credential) => credential.secrets)],
    credentials.filter((one) => one.in === 'query').map(({ name, value }) => `${percentEncode(name)}=${value}`),
  )
}
