import { isDeepStrictEqual } from 'node:util'
import { isHeaderValue } from '../../../base/http.ts'
import { essenceOf } from '../../../base/media-type.ts'
import type { Media } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import type { FileField } from './files.ts'

export interface EncodedBody {
  type: string
  content: string | Buffer
}

/** How the `requestBody` argument is offered, and how it becomes bytes. */
export interface BodyFormat {
  /** In the document's terms. */
  schema: unknown
  /** Whether its fields travel as text, as parameters do. */
  isText: boolean
  /** How many levels of the value are written one by one, and not as JSON. */
  fieldDepth?: number
  /** The field of this name, if it holds files. */
  fileFieldOf?(name: string): FileField | undefined
  /** Brings a short form that is also taken into the form that the schema offers. */
  prepare?(value: unknown): unknown
  encode(value: unknown): EncodedBody
}

/** The first of the media types that a document declares, unless it is a range or cannot be sent. */
export function concreteType(declared: string | undefined): string | undefined {
  const type = declared?.split(',')[0]?.trim().replace('/*+json', '/json')
  return type?.includes('/') && !type.includes('*') && isHeaderValue(type) ? type : undefined
}

/** The type to label text with. Text is always sent as UTF-8, whatever charset the document declares. */
export function utf8Type(declared: string, fallback: string): string {
  return (concreteType(declared) ?? fallback).replace(/(;\s*charset=)(?!"?utf-?8)[^;]*/i, '$1utf-8')
}

/** The declared type that an agent means. It need not repeat the type's parameters. */
export function findType(given: string, declared: string[]): string | undefined {
  const wanted = given.trim().toLowerCase()
  return declared.find((type) => type.toLowerCase() === wanted) ?? declared.find((type) => essenceOf(type) === wanted)
}

export function haveSameSchema({ schema: one }: Media, { schema: other }: Media, flattener: Flattener): boolean {
  return flattener.unwrap(one).core === flattener.unwrap(other).core || isDeepStrictEqual(one, other)
}
