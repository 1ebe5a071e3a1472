import { messageOf } from '../base/error.ts'
import { isSecret } from '../base/secret.ts'
import type { KeyPath } from '../base/yaml.ts'
import { type CallerField, headersIn, isConstant, type Template } from '../core/template.ts'
import { isObject, mapValues, stringOf } from '../json/value.ts'
import type { Mistakes } from './mistakes.ts'

const VARIABLE = /(\$\$\{|\$\{[^}]*\}?)/
const ENVIRONMENT = /^\$\{env\.(\w+)\}$/
const WITHOUT_BRACES = /\$(env\.|http_)\w/
/** As a shell takes it, alone or after a word such as "Bearer". */
const SHELL_VARIABLE = /^(?:\w+ )?\$([A-Z][A-Z\d_]+)$/
const USAGE = 'A variable is ${env.NAME} or ${http_header_name}.'

/** A secret that was read from a file often brings the file's last line break along. */
function environmentValue(name: string): string | undefined {
  return stringOf(process.env[name])?.replace(/\r?\n$|\r$/, '')
}

function readVariable(variable: string): Template[number] {
  if (variable === '$${') return '${'
  const header = /^\$\{http_(\w+)\}$/.exec(variable)?.[1]
  if (header) return { header: header.toLowerCase().replaceAll('_', '-') }
  if (variable.startsWith('${caller')) {
    const caller = /^\$\{caller\.(name|subject|email)\}$/.exec(variable)?.[1]
    if (caller) return { caller: caller as CallerField }
    throw new Error("A caller's variables are ${caller.name}, ${caller.subject} and ${caller.email}.")
  }
  const name = ENVIRONMENT.exec(variable)?.[1]
  // The text is not quoted, since it may be part of a password.
  if (!name) throw new Error(`${USAGE} Write $\${ for a literal \${.`)
  const value = environmentValue(name)
  if (value === undefined) throw new Error(`The environment variable ${name} is not set.`)
  if (value === '' && isSecret(name, value)) throw new Error(`The environment variable ${name} is empty.`)
  return value
}

/** Puts in the environment's values, which are never read for variables themselves. */
export function parseTemplate(text: string): Template {
  if (WITHOUT_BRACES.test(text)) throw new Error(`${USAGE} This one lacks its braces.`)
  const meant = SHELL_VARIABLE.exec(text)?.[1]
  if (meant && meant in process.env) throw new Error(`Write \${env.${meant}} to use this environment variable.`)
  const parts = text.split(VARIABLE).map((piece, index) => (index % 2 ? readVariable(piece) : piece))
  return parts.filter((part) => part !== '')
}

function takesCallerHeaders([section, , key]: KeyPath): boolean {
  return section === 'apis' && (key === 'base_url' || key === 'headers')
}

/** Deleting the last line of such a list takes its last item away, and that must not be refused as a mistake. */
const LIST_OF_GRANTS =
  /^(consumers\n.*\n(keys|client_ids|groups|people)|(consumers\n.*|oauth)\nsubscriptions\n.*\nscopes)$/

/** The config with `${env.*}` put in, but for the keys that stay templates. A key left empty is an empty section. */
export function expandVariables(value: unknown, report: Mistakes['add'], path: KeyPath = []): unknown {
  if (value === null && path.join() === 'admin') report(path, 'Write "admin: {}" to turn it on, or remove the key.')
  if (value === null) return LIST_OF_GRANTS.test(path.join('\n')) ? [] : {}
  if (path.at(-1) === '__proto__') report(path, 'This name is reserved.')
  if (Array.isArray(value)) return value.map((item, index) => expandVariables(item, report, [...path, index]))
  if (isObject(value) && Symbol.iterator in value) report(path, 'Expected keys with values, as a plain object.')
  if (isObject(value)) return mapValues(value, (child, key) => expandVariables(child, report, [...path, key]))
  if (typeof value !== 'string' || takesCallerHeaders(path)) return value
  try {
    const template = parseTemplate(value)
    if (isConstant(template)) return template.join('')
    if (headersIn(template).length === 0) throw new Error('${caller.*} can be used only in headers.')
    throw new Error("A caller's header can be used only in base_url and headers.")
  } catch (error) {
    report(path, messageOf(error))
    return value
  }
}

/** The values of the environment variables that the config uses and that are secrets. */
export function secretsIn(value: unknown): string[] {
  const names = JSON.stringify(value)
    .split(VARIABLE)
    .flatMap((piece) => ENVIRONMENT.exec(piece)?.[1] ?? [])
  // In a fixed order, so that moving a key changes no API's settings.
  return [...new Set(names)]
    .sort()
    .filter((name) => isSecret(name, environmentValue(name) ?? '') && !/_(UR[IL]|ID|HOST|FILE|PATH)$/i.test(name))
    .flatMap((name) => environmentValue(name) ?? [])
}
