// Prints docs/config-reference.md from config.schema.json, which the build writes.
import { readFileSync } from 'node:fs'
import { formatTable, type Row } from '../bench/support/table.ts'

interface Schema {
  description?: string
  default?: unknown
  properties?: Record<string, Schema>
  required?: string[]
  additionalProperties?: Schema | boolean
  items?: Schema
  anyOf?: Schema[]
  enum?: unknown[]
}

const INTRODUCTION = `# Config reference

Every key of \`ferrule.yaml\`. [Config](config.md) shows how they are used. \`npm run docs\` writes this page from the
schema in \`src/config\`.`

/** What the user names, by the key above it. */
const PLACEHOLDERS: Record<string, string> = { credentials: 'scheme', tools: 'tool', subscriptions: 'server' }

const sections = new Map<string, { about?: string; rows: Row[] }>()

function alternativesOf(schema: Schema): Schema[] {
  return [schema, ...(schema.anyOf ?? []).flatMap(alternativesOf)]
}

function hasKeys(schema: Schema | boolean | undefined): schema is Schema {
  return typeof schema === 'object' && alternativesOf(schema).some(({ properties }) => properties)
}

function rowOf(key: string, schema: Schema, isRequired: boolean): Row {
  const choices = alternativesOf(schema).flatMap((one) => one.enum ?? [])
  const isChoice = choices.length > 0 && !choices.includes('true')
  const meaning = [isChoice && `${choices.map((choice) => `\`${choice}\``).join(' or ')}.`, schema.description]
  const hasDefault = schema.default !== undefined && typeof schema.default !== 'object'
  return {
    Key: `\`${key}\``,
    Default: hasDefault ? `\`${schema.default}\`` : isRequired ? 'required' : '',
    Meaning: meaning
      .filter(Boolean)
      .join(' ')
      .replace(/[|<*$]/g, '\\$&'),
  }
}

/** An object's keys go in its section, and so do those of its inner objects. A map or list of objects gets its own. */
function addKeys(schema: Schema, section: string, above = ''): void {
  const rows = sections.get(section)?.rows as Row[]
  for (const { properties = {}, required } of alternativesOf(schema)) {
    for (const [name, child] of Object.entries(properties)) {
      const key = above + name
      const path = section ? `${section}.${key}` : key
      if (hasKeys(child.additionalProperties)) {
        addSection(`${path}.<${PLACEHOLDERS[name] ?? 'name'}>`, child.additionalProperties, child.description)
      } else if (hasKeys(child.items)) addSection(`${path}[]`, child.items, child.description)
      else if (hasKeys(child) && !section) addSection(path, child, child.description)
      else {
        const row = rowOf(key, child, !schema.anyOf && (required?.includes(name) ?? false))
        if ((child.description || !hasKeys(child)) && !rows.some(({ Key }) => Key === row.Key)) rows.push(row)
        addKeys(child, section, `${key}.`)
      }
    }
  }
}

function addSection(path: string, schema: Schema, about?: string): void {
  sections.set(path, { about, rows: [] })
  addKeys(schema, path)
}

addSection('', JSON.parse(readFileSync(new URL('../config.schema.json', import.meta.url), 'utf8')))
const blocks = Array.from(sections, ([path, { about, rows }]) => [
  `## ${path ? `\`${path}\`` : 'Top level'}`,
  about,
  formatTable(rows),
])
console.log([INTRODUCTION, ...blocks.flat().filter(Boolean)].join('\n\n'))
