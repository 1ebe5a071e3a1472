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

Every key of \`ferrule.yaml\`. [The config file](reference/config.md) explains its units and variables, and
[Concepts](guides/concepts.md) its parts. \`npm run docs\` writes this page from the schema in \`src/config\`.`

/** What the user names, by the key above it or by that key's path. */
const PLACEHOLDERS: Record<string, string> = {
  credentials: 'scheme',
  tools: 'tool',
  subscriptions: 'server',
  'servers.<name>.apis': 'api',
}

const OR = new Intl.ListFormat('en-GB', { type: 'disjunction' })

const sections = new Map<string, { about?: string; rows: Row[] }>()

function alternativesOf(schema: Schema): Schema[] {
  return [schema, ...(schema.anyOf ?? []).flatMap(alternativesOf)]
}

function hasKeys(schema: Schema | boolean | undefined): schema is Schema {
  return typeof schema === 'object' && alternativesOf(schema).some(({ properties }) => properties)
}

/** Markdown's signs are escaped outside code, and a table's `|` everywhere. */
function escaped(text: string): string {
  return text.replace(/(`[^`]*`)|[<*$]/g, (sign, code) => code ?? `\\${sign}`).replaceAll('|', '\\|')
}

/** `schemas` are the key's in each alternative of its object. */
function rowOf(key: string, schemas: Schema[], isRequired: boolean): Row {
  const meaning = [...new Set(schemas.flatMap(({ description }) => description ?? []))].join(' ')
  if (!meaning) throw new Error(`The key "${key}" needs a .describe().`)
  const values = schemas.flatMap(alternativesOf).flatMap((one) => one.enum ?? [])
  const choices = values.includes('true') ? [] : values.map((value) => `\`${value}\``)
  const takes = choices.every((choice) => meaning.includes(choice)) ? '' : ` Takes ${OR.format(new Set(choices))}.`
  const fallback = schemas.findLast((one) => one.default !== undefined && typeof one.default !== 'object')
  return {
    Key: `\`${key}\``,
    Default: fallback ? `\`${fallback.default}\`` : isRequired ? 'required' : '',
    Meaning: escaped(meaning + takes),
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
        addSection(
          `${path}.<${PLACEHOLDERS[path] ?? PLACEHOLDERS[name] ?? 'name'}>`,
          child.additionalProperties,
          child.description,
        )
      } else if (hasKeys(child.items)) addSection(`${path}[]`, child.items, child.description)
      else if (hasKeys(child) && !section) addSection(path, child, child.description)
      else {
        const variants = alternativesOf(schema).flatMap((one) => one.properties?.[name] ?? [])
        const row = rowOf(key, variants, !schema.anyOf && (required?.includes(name) ?? false))
        if (!rows.some(({ Key }) => Key === row.Key)) rows.push(row)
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
