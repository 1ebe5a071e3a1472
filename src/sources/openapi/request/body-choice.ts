import { lazy } from '../../../base/lazy.ts'
import { BYTES_TYPE, essenceOf, JSON_TYPE, MULTIPART_TYPE } from '../../../base/media-type.ts'
import { isObject } from '../../../json/value.ts'
import type { Media, RequestBody } from '../document/operation.ts'
import type { Flattener } from '../schema/flatten.ts'
import type { Effort } from '../schema/validation/effort.ts'
import { formatOf, KINDS, type Kind, kindOf, takesList } from './body.ts'
import { type BodyFormat, concreteType, haveSameSchema } from './body-format.ts'
import { isBinary } from './bytes.ts'
import { admittedTypes } from './coerce.ts'
import { JSON_PATCH, JSON_PATCH_SCHEMA, MERGE_PATCH, patchKindOf } from './patch.ts'
import { isStructured } from './text.ts'

/** One media type of a body. */
export interface BodyChoice {
  /** As `_contentType` names it. */
  type: string
  kind: Kind
  /** The kind of patch that it is, if any. */
  patch?: string
  media: Media
  format(): BodyFormat
}

export interface BodyChoices {
  /** One for each meaning, the preferred first. */
  listed: [BodyChoice, ...BodyChoice[]]
  all: BodyChoice[]
  /** What the `requestBody` argument is listed with. */
  schema: unknown
  /** The choice for a value that comes without `_contentType`. */
  pick(value: unknown, effort: Effort): BodyChoice
}

const TYPE_FOR_RANGE: Partial<Record<Kind, string>> = { json: JSON_TYPE, multipart: MULTIPART_TYPE, text: 'text/plain' }

export function choiceFor(media: Media, flattener: Flattener, types?: string[]): BodyChoice {
  const kind = kindOf(media, flattener)
  const type = concreteType(media.type) ?? TYPE_FOR_RANGE[kind] ?? BYTES_TYPE
  return { type, kind, patch: patchKindOf(type), media, format: lazy(() => formatOf(media, flattener, types)) }
}

function hasFileField({ schema }: Media, flattener: Flattener): boolean {
  const subtypes = flattener.showSubtypes(flattener.unwrap(schema).core, []).flat()
  const declared = [schema, ...subtypes].flatMap((one) => [...flattener.propertiesOf(one).values()])
  const fields = declared.flatMap((field) => flattener.variantsOf(field))
  return fields.some((field) => isBinary(field) || isBinary(flattener.flatten(field.items)))
}

/** Lower is better. The fractions order the types of one kind. */
function rankOf({ kind, patch, media }: BodyChoice, flattener: Flattener): number {
  // A URL-encoded form cannot carry a file that the multipart beside it can.
  if (kind === 'form' && hasFileField(media, flattener)) return KINDS.indexOf('multipart') + 0.5
  if (kind !== 'json' || essenceOf(media.type) === JSON_TYPE) return KINDS.indexOf(kind)
  if (patch === undefined) return 0.4
  return patch === MERGE_PATCH ? 0.2 : 0.6
}

/** Whether a choice is only another way to write what a preferred one says. */
function repeats(choice: BodyChoice, preferred: BodyChoice, method: string, flattener: Flattener): boolean {
  // All binary types share one choice, whose value is `{data, contentType}`.
  if (choice.kind === 'bytes' && preferred.kind === 'bytes') return true
  if (!haveSameSchema(choice.media, preferred.media, flattener)) return false
  // ASP.NET lists JSON Patch for every body, whatever the method.
  if (preferred.patch || (choice.patch && method === 'PATCH')) return choice.patch === preferred.patch
  if (choice.kind === 'multipart' && preferred.kind !== 'multipart') return !hasFileField(choice.media, flattener)
  return isStructured(flattener, choice.media.schema) || choice.kind === 'json'
}

/** Beside other types, a JSON Patch is a list alone. */
function asListed(choice: BodyChoice, flattener: Flattener): BodyChoice {
  const { patch, media } = choice
  const isListAlready = media.schema !== undefined && takesList(media.schema, flattener)
  return patch === JSON_PATCH && !isListAlready ? choiceFor({ ...media, schema: JSON_PATCH_SCHEMA }, flattener) : choice
}

function listedSchema(listed: BodyChoice[], flattener: Flattener): unknown {
  const groups: [BodyChoice, ...BodyChoice[]][] = []
  for (const choice of listed) {
    const alike = groups.find(([first]) => haveSameSchema(first.media, choice.media, flattener))
    if (alike && choice.kind !== 'multipart') alike.push(choice)
    else groups.push([choice])
  }
  if (groups.length === 1) return listed[0]?.format().schema
  const titled = groups.map((group) => ({
    allOf: [group[0].format().schema ?? true],
    title: group.map(({ type }) => type).join(', '),
  }))
  return { anyOf: titled }
}

/** The JSON types of the values that pick a choice; none for any. */
function pickingTypes({ kind, patch, format }: BodyChoice, flattener: Flattener): string[] {
  if (patch) return [patch === JSON_PATCH ? 'array' : 'object']
  const types = admittedTypes(flattener.variantsOf(format().schema))
  return kind === 'bytes' ? [...types, 'string'] : types
}

/** JSON text counts as the value that it holds. */
function typeOfValue(value: unknown): string {
  if (Array.isArray(value) || (typeof value === 'string' && /^\s*\[/.test(value))) return 'array'
  return isObject(value) || (typeof value === 'string' && /^\s*\{/.test(value)) ? 'object' : typeof value
}

/** Bare base64 is a file only where the preferred type has no other use for a string, such as a URL. */
function fileFinder(
  multipart: BodyChoice,
  preferred: BodyChoice,
  flattener: Flattener,
): (body: unknown, effort: Effort) => boolean {
  const { fileFieldOf } = multipart.format()
  const isBytes = (schema: unknown): boolean =>
    flattener.variantsOf(schema).some((one) => isBinary(one) || isBinary(flattener.flatten(one.items)))
  const others = flattener.propertiesOf(preferred.media.schema)
  function isFile(name: string, value: unknown): boolean {
    const field = fileFieldOf?.(name)
    const one = Array.isArray(value) ? value[0] : value
    if (!field || typeof one !== 'string') return field !== undefined && isObject(one) && typeof one.data === 'string'
    return !field.takesText && (!others.has(name) || isBytes(others.get(name)))
  }
  return (body, effort) => isObject(body) && effort.keysOf(body).some((name) => isFile(name, body[name]))
}

function picker(listed: BodyChoices['listed'], flattener: Flattener): BodyChoices['pick'] {
  const [preferred] = listed
  const multipart = listed.find(({ kind }) => kind === 'multipart')
  const holdsFile = multipart && fileFinder(multipart, preferred, flattener)
  const types = listed.map((choice) => pickingTypes(choice, flattener))
  const firstFor = (type: string): BodyChoice | undefined =>
    listed.find((_, at) => types[at]?.length === 0 || types[at]?.includes(type))
  return (value, effort) => {
    if (multipart && holdsFile?.(value, effort)) return multipart
    return firstFor(typeOfValue(value)) ?? (typeof value === 'string' ? firstFor('string') : undefined) ?? preferred
  }
}

/** Sorts a body's media types into those that differ in meaning; plain JSON before its relatives. */
export function bodyChoicesOf(method: string, { content }: RequestBody, flattener: Flattener): BodyChoices {
  const bytes = content.filter((media) => kindOf(media, flattener) === 'bytes')
  const typesBeside = (media: Media): string[] | undefined =>
    media === bytes[0] ? bytes.map(({ type }) => type) : undefined
  const all = content
    .map((media) => choiceFor(media, flattener, typesBeside(media)))
    .sort((a, b) => rankOf(a, flattener) - rankOf(b, flattener))
  const distinct: BodyChoice[] = []
  for (const choice of all) {
    const isRepeat = distinct.some((one) => one.type === choice.type || repeats(choice, one, method, flattener))
    if (!isRepeat) distinct.push(choice)
  }
  const isAlone = distinct.length === 1
  const listed = (isAlone ? distinct : distinct.map((one) => asListed(one, flattener))) as BodyChoices['listed']
  const pick = lazy(() => picker(listed, flattener))
  return {
    listed,
    all: [...new Set([...listed, ...all])],
    schema: listedSchema(listed, flattener),
    pick: (value, effort) => (isAlone ? listed[0] : pick()(value, effort)),
  }
}
