import { escaper } from '../../../base/escape.ts'
import { remember } from '../../../base/lazy.ts'
import { isObject, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import type { Flattener } from '../schema/flatten.ts'
import { BODY_ARGUMENT, badArgument } from './argument.ts'
import { scalarText } from './style.ts'

/** White space that a parser would normalise is written as a character reference. */
const IN_TEXT = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' }
const escapeText = escaper(IN_TEXT)
const escapeAttribute = escaper({ ...IN_TEXT, '"': '&quot;', '\t': '&#9;', '\n': '&#10;' })
const NOT_XML_CHARACTER = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u
const XML_NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_.:-]*$/u

function textOf(value: unknown): string {
  const text = scalarText(value)
  if (NOT_XML_CHARACTER.test(text)) throw badArgument(BODY_ARGUMENT, 'holds a control character that XML cannot carry')
  return text
}

function attribute(name: string, value: unknown): string {
  return ` ${name}="${escapeAttribute(textOf(value))}"`
}

function characters(value: unknown): string {
  return escapeText(textOf(value))
}

function qualifiedName(xml: JsonObject, fallback: string): string {
  const name = (xml.prefix ? `${xml.prefix}:` : '') + (stringOf(xml.name) ?? fallback)
  if (XML_NAME.test(name)) return name
  throw badArgument(BODY_ARGUMENT, `has the key ${JSON.stringify(name.slice(0, 80))}, which is not an XML name`)
}

function namespaceOf({ namespace, prefix }: JsonObject): string {
  return namespace ? attribute(prefix ? `xmlns:${prefix}` : 'xmlns', namespace) : ''
}

/** Writes a value as its schema's XML Objects lay it out, children in the schema's order. */
export function xmlWriter(flattener: Flattener, root: unknown, defaultName = 'root'): (value: unknown) => string {
  const layouts = new Map<JsonObject, Map<string, { place: number; schema: unknown }>>()

  function contentOf(value: JsonObject, schema: JsonObject, attributes: Set<string>): string {
    const properties = remember(layouts, schema, () => {
      const declared = [...flattener.propertiesOf(schema)]
      return new Map(declared.map(([key, schema], place) => [key, { place, schema }]))
    })
    const placeOf = (key: string): number => properties.get(key)?.place ?? properties.size
    let content = ''
    for (const key of Object.keys(value).sort((a, b) => placeOf(a) - placeOf(b))) {
      if (value[key] === null) continue
      const property = flattener.flatten(properties.get(key)?.schema ?? schema.additionalProperties)
      const xml = objectOf(property.xml)
      const member = value[key]
      if (xml.attribute === true || xml.nodeType === 'attribute') {
        if (xml.prefix) attributes.add(namespaceOf(xml))
        attributes.add(attribute(qualifiedName(xml, key), member))
      } else if (xml.nodeType === 'text' || xml.nodeType === 'cdata') {
        content += characters(member)
      } else if (xml.nodeType === 'none' && isObject(member)) {
        content += contentOf(member, property, attributes)
      } else {
        content += element(member, property, key, false)
      }
    }
    return content
  }

  function element(value: unknown, schema: JsonObject, key: string, isRoot: boolean): string {
    const xml = objectOf(schema.xml)
    const attributes = new Set([namespaceOf(xml)])
    let content: string
    if (Array.isArray(value)) {
      const isWrapped = isRoot || xml.wrapped === true || xml.nodeType === 'element'
      const ownKey = isWrapped ? (stringOf(xml.name) ?? key) : key
      // Outside any property, the items have only their component to take a name from.
      const itemKey = (isRoot && flattener.unwrap(schema.items).name) || ownKey
      const items = flattener.flatten(schema.items)
      content = value.reduce((text, item) => text + element(item, items, itemKey, false), '')
      if (!isWrapped) return content
    } else {
      content = isObject(value) ? contentOf(value, schema, attributes) : characters(value)
    }
    const name = qualifiedName(xml, key)
    return `<${name}${[...attributes].join('')}>${content}</${name}>`
  }

  const rootName = flattener.unwrap(root).name ?? defaultName
  return (value) => `<?xml version="1.0" encoding="UTF-8"?>${element(value, flattener.flatten(root), rootName, true)}`
}
