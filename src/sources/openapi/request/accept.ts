import { isHeaderValue } from '../../../base/http.ts'
import { essenceOf, isJsonType, isXmlType } from '../../../base/media-type.ts'
import type { Media, Operation } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import { successesOf } from '../schema/schemas.ts'
import { concreteType, haveSameSchema } from './body-format.ts'

/** Frameworks answer a bare range with a web page or XML. */
const JSON_FIRST = 'application/json, */*;q=0.8'

/** Frameworks list these beside JSON as other ways to write the same value. */
const OTHER_NOTATION = /[/+.-](xml|ya?ml|protobuf|cbor|cbor-seq|msgpack|bson)$|^text\/plain$/

function offersOf(operation: Operation): Media[][] {
  const successes = successesOf(operation)
  return (successes.length > 0 ? successes : operation.responses).map(({ content }) => content)
}

/** Asks for JSON where a successful response offers it, else for whatever is declared. */
export function defaultAccept(operation: Operation): string {
  const offers = offersOf(operation).map((content) => content.map(({ type }) => type))
  const types = offers.flatMap((offer) => (offer.some(isJsonType) ? offer.filter(isJsonType) : offer))
  return [...new Set(types.filter((type) => type.includes('/') && isHeaderValue(type)))].join(', ') || JSON_FIRST
}

function kindOf(type: string): string {
  if (isJsonType(type)) return 'json'
  return isXmlType(type) && !type.startsWith('image/') ? 'xml' : essenceOf(type)
}

/** The types that an agent may ask for, and the one of each kind that it is shown. Nothing where there is no choice. */
export function acceptChoicesOf(
  operation: Operation,
  flattener: Flattener,
): { all: string[]; listed: string[] } | undefined {
  const offered = offersOf(operation)
    .flat()
    .filter(({ type }) => concreteType(type) === type)
  const all = [...new Set(offered.map(({ type }) => type))]
  if (all.length < 2) return undefined
  const json = offered.find(({ type }) => isJsonType(type))
  const repeatsJson = (media: Media): boolean =>
    json !== undefined && OTHER_NOTATION.test(essenceOf(media.type)) && haveSameSchema(media, json, flattener)
  const byKind = new Map<string, string>()
  for (const media of json ? [json, ...offered] : offered) {
    if (!byKind.has(kindOf(media.type)) && !repeatsJson(media)) byKind.set(kindOf(media.type), media.type)
  }
  return { all, listed: [...byKind.values()] }
}
