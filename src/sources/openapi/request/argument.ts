import { FerruleError } from '../../../base/error.ts'
import type { Supplied } from '../../../base/http.ts'
import { shortName, uniqueName } from '../../../base/names.ts'
import type { Operation, Parameter } from '../document/operation.ts'

export const BODY_ARGUMENT = 'requestBody'

/** The gateway's own arguments. A parameter of the same name takes the place of one. */
export const CONTENT_TYPE_ARGUMENT = '_contentType'
export const ACCEPT_ARGUMENT = '_accept'
export const UNCHECKED_ARGUMENT = '_unchecked'

/** A parameter under the name that clients know it by. */
export interface Argument {
  key: string
  parameter: Parameter
}

export const WILDCARD: Parameter = {
  name: 'path',
  in: 'path',
  required: false,
  description: 'The rest of the path, such as "a/b".',
  schema: { type: 'string' },
  style: 'simple',
  explode: false,
  allowReserved: false,
}

export function isWildcard(path: string): boolean {
  return path.endsWith('/*')
}

function isSupplied({ name, in: location }: Parameter, supplied: Supplied): boolean {
  if (location === 'path' || location === 'querystring') return false
  return supplied[location].has(location === 'header' ? name.toLowerCase() : name)
}

const PORTABLE_KEY = /^[\w.-]{1,64}$/

/** Comparisons are often all that tells two filters apart: `seen>` and `seen<`. */
const SIGN_NAMES = new Map(Object.entries({ '>=': 'gte', '<=': 'lte', '!=': 'ne', '>': 'gt', '<': 'lt', '!': 'not' }))

function portableKey(name: string): string {
  if (PORTABLE_KEY.test(name) && name !== '__proto__') return name
  const spelt = name.replace(/[<>!]=?/g, (sign) => `_${SIGN_NAMES.get(sign)}_`)
  return shortName(spelt.replace(/[^a-zA-Z0-9.-]+/g, '_').replace(/^_|_$/g, '') || 'parameter')
}

/** Names the parameters that an agent fills in. Those that can keep their own name choose first. */
export function argumentsOf(operation: Operation, supplied: Supplied): Argument[] {
  const parameters = operation.parameters.filter((parameter) => !isSupplied(parameter, supplied))
  if (isWildcard(operation.path)) parameters.push(WILDCARD)
  const taken = new Set(operation.body ? [BODY_ARGUMENT] : [])
  const counts = new Map(Array.from(taken, (name) => [name, 1]))
  for (const { name } of parameters) counts.set(name, (counts.get(name) ?? 0) + 1)
  const named = parameters.map((parameter) => {
    const isShared = counts.get(parameter.name) !== 1
    return { parameter, key: portableKey(isShared ? `${parameter.in}_${parameter.name}` : parameter.name) }
  })
  const renamed = named.filter(({ key, parameter }) => key !== parameter.name)
  for (const { key, parameter } of named) if (key === parameter.name) taken.add(key)
  for (const argument of renamed) argument.key = uniqueName(argument.key, taken)
  return named
}

/** The error for an argument that cannot go into a request. `complaint` follows the argument's name. */
export function badArgument(name: string, complaint: string): FerruleError {
  return new FerruleError('invalid_arguments', `${name} ${complaint}.`)
}

/** The refusal of a name that was likely meant to be a declared one. Sending it unchecked is no remedy. */
export class MisnamedArgument extends FerruleError {
  constructor(message: string) {
    super('invalid_arguments', message)
  }
}
