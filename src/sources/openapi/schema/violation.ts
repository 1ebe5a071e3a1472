import type { ErrorObject } from 'ajv'
import { clip } from '../../../base/text.ts'
import { unescapeToken } from '../document/pointer.ts'
import type { Direction } from './keywords.ts'

const MAX_READINGS = 4

function keysOf({ instancePath, params }: ErrorObject): string[] {
  const keys = instancePath.split('/').slice(1).map(unescapeToken)
  const named = params.missingProperty ?? params.additionalProperty
  return named === undefined ? keys : [...keys, named]
}

function placeOf([first = '', ...inner]: string[]): string {
  return first + inner.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key}`)).join('')
}

function complaintOf({ keyword, params, message }: ErrorObject): string {
  if (keyword === 'required') return 'is required'
  if (keyword === 'additionalProperties') return 'is not a known property'
  if (keyword === 'enum') return `must be one of ${clip(JSON.stringify(params.allowedValues), 400)}`
  if (keyword === 'const') return `must be ${clip(JSON.stringify(params.allowedValue), 200)}`
  if (keyword === 'type') return `must be ${[params.type].flat().join(' or ')}`
  return clip(message ?? 'is not valid', 400)
}

/** One phrase that names the place. Where alternatives failed, those that got furthest are the likeliest to be meant. */
export function explainViolation(errors: ErrorObject[], direction: Direction): string {
  const causes = errors.filter(({ keyword }) => keyword !== 'anyOf' && keyword !== 'if').slice(0, 200)
  const deepest = Math.max(...causes.map((error) => keysOf(error).length))
  const whole = direction === 'input' ? 'the arguments' : 'the body'
  const phrases = causes
    .filter((error) => keysOf(error).length === deepest)
    .map((error) => `${clip(placeOf(keysOf(error)), 200) || whole} ${complaintOf(error)}`)
  return [...new Set(phrases)].slice(0, MAX_READINGS).join(', or ')
}
