import { hash } from 'node:crypto'
import { remember } from '../../base/lazy.ts'
import { arrayOf, isObject, type JsonObject, objectOf, ownValue, printJson } from '../../json/value.ts'
import type { Description } from './document/description.ts'
import type { Operation } from './document/operation.ts'
import type { References } from './document/references.ts'

/** A part of a document by itself, without what it refers to. */
interface Part {
  digest: string
  references: Set<string>
}

/** Keys are sorted, and references lose their folders, so that neither a formatter nor a move changes a digest. */
function canonical(node: unknown, references: Set<string>): string {
  if (Array.isArray(node)) return `[${node.map((item) => canonical(item, references))}]`
  if (!isObject(node)) return printJson(node ?? null)
  const members = Object.keys(node)
    .sort()
    .map((key) => {
      const value = node[key]
      if (key !== '$ref' || typeof value !== 'string') return `${JSON.stringify(key)}:${canonical(value, references)}`
      references.add(value)
      return `"$ref":${JSON.stringify(portable(value))}`
    })
  return `{${members}}`
}

function portable(reference: string): string {
  return reference.replace(/^[^#]*\//, '')
}

function partOf(node: unknown, label = ''): Part {
  const references = new Set<string>()
  return { digest: hash('sha256', label + canonical(node, references)), references }
}

/** Digests of operations as their document writes them, with all that they inherit and refer to. */
export class Digests {
  readonly #root: JsonObject
  readonly #references: References
  readonly #targets = new Map<string, Part>()

  constructor({ root, references }: Description) {
    this.#root = root
    this.#references = references
  }

  of(operation: Operation): string {
    const { summary, description, parameters, servers } = operation.pathItem
    const parts = new Set([
      partOf([operation.node, summary, description, parameters, servers, this.#inherited(operation)]),
    ])
    for (const { references } of parts) for (const reference of references) parts.add(this.#target(reference))
    return hash('sha256', Array.from(parts, ({ digest }) => digest).join())
  }

  /** What the top of the document says of where an operation's calls go, and with which credentials. */
  #inherited({ node, pathItem, security = [] }: Operation): unknown[] {
    const root = this.#root
    const peek = (part: unknown): JsonObject => objectOf(this.#references.peek(part))
    const own = peek(node)
    const hasServers = [own, pathItem].some(({ servers }) => arrayOf(servers).length > 0)
    const schemes = peek(root.securityDefinitions ?? peek(root.components).securitySchemes)
    return [
      hasServers ? null : [root.servers, root.host, root.basePath],
      ...['security', 'schemes', 'consumes', 'produces'].map((key) => own[key] ?? root[key]),
      security.flatMap((requirement) => [...requirement.keys()].sort().map((name) => ownValue(schemes, name))),
    ]
  }

  #target(reference: string): Part {
    return remember(this.#targets, reference, () => {
      try {
        return partOf(this.#references.target(reference), portable(reference))
      } catch {
        return partOf(null, portable(reference))
      }
    })
  }
}
