import { remember } from '../../../base/lazy.ts'
import { isObject, type JsonObject, objectOf, stringOf } from '../../../json/value.ts'
import type { Flattener } from '../schema/flatten.ts'
import { BODY_ARGUMENT } from './argument.ts'
import { badArgument } from './refusal.ts'
import { scalarText } from './style.ts'

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }
const NOT_XML_CHARACTER = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u
const XML_NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_.:-]*$/u

/** White space that a parser would normalise is written as a character reference. */
function escaped(value: unknown, special: RegExp): string {
  const text = scalarText(value)
  if (NOT_XML_CHARACTER.test(text)) throw badArgument(BODY_ARGUMENT, 'holds a control character that XML cannot carry')
  return text.replace(special, (char) => ENTITIES[char] ?? `&#${char.charCodeAt(0)};`)
}

function attribute(name: string, value: unknown): string {
  return ` ${name}="${escaped(value, /[&<>"\t\n\r]/g)}"`
}

function characters(value: unknown): string {
  return escaped(value, /[&<>\r]/g)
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
  const propertyLists = new Map<JsonObject, Map<string, unknown>>()

  function contentOf(value: JsonObject, schema: JsonObject, attributes: Set<string>): string {
    const properties = remember(propertyLists, schema, () => flattener.propertiesOf(schema))
    let content = ''
    for (const key of new Set([...properties.keys(), ...Object.keys(value)])) {
      if (!Object.hasOwn(value, key) || value[key] === null) continue
      const property = flattener.flatten(properties.get(key) ?? schema.additionalProperties)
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
      content = value.map((item) => element(item, items, itemKey, false)).join('')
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
