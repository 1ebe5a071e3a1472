import { isHeaderValue } from '../../../base/http.ts'
import { lazyModule } from '../../../base/lazy.ts'
import { BYTES_TYPE, essenceOf } from '../../../base/media-type.ts'
import { concreteType } from './body-format.ts'
import { badArgument } from './refusal.ts'

const mimeTypes = lazyModule<{ lookup(filename: string): string | false }>('mime-types')

function covers(declared: string, type: string): boolean {
  const range = essenceOf(declared)
  return range === type || range === '*/*' || range === type.replace(/\/.*/, '/*')
}

/** Of the declared types and ranges, the one that a file's data URL or name points to; else the first. */
export function likelyType(types: string[], data: string, filename?: string): string {
  const fallback = types.map(concreteType).find(Boolean) ?? BYTES_TYPE
  if (types.length < 2 && !types[0]?.includes('*')) return fallback
  const hinted = /^data:([\w.+-]+\/[\w.+-]+)/.exec(data)?.[1] ?? (filename && mimeTypes().lookup(filename))
  if (!hinted) return fallback
  const match = types.find((declared) => covers(declared, hinted.toLowerCase()))
  return match ? (concreteType(match) ?? hinted) : fallback
}

/** The type that an agent gave for the file in this argument. */
export function checkedType(type: string, name: string): string {
  if (isHeaderValue(type)) return type
  throw badArgument(`${name}.contentType`, 'must be a media type')
}
