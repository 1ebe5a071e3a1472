// `ferrule.lock` pins the tools that an operator has reviewed. Any other is withheld.
import { readFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { causeCodeOf, FerruleError } from '../base/error.ts'
import { unreadable } from '../base/file.ts'
import { forEachPaced } from '../base/pace.ts'
import { decodeFile } from '../base/text.ts'
import type { Api, Source, SourceTool } from '../core/source.ts'
import { routeOf } from '../core/tool-names.ts'
import { isObject, objectOf, ownValue } from '../json/value.ts'

const VERSION = 1

interface LockedTool {
  route?: string
  digest: string
}

export interface Lock {
  text: string
  /** By API, then by the tool's name in its source. */
  apis: Record<string, Record<string, LockedTool>>
}

export function lockPathOf(configFile: string): string {
  return join(dirname(configFile), 'ferrule.lock')
}

function parseLock(text: string, path: string): Lock {
  const invalid = (message: string): FerruleError => new FerruleError('invalid_config', message, { at: path })
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    throw invalid('This is not valid JSON. Restore it, or write it anew with "ferrule lock".')
  }
  const { version, apis } = objectOf(value)
  if (version === VERSION && isObject(apis)) return { text, apis: apis as Lock['apis'] }
  throw invalid(`This is not a lock file of version ${VERSION}. Upgrade Ferrule, or write it anew with "ferrule lock".`)
}

/** Returns nothing where there is no such file, and `known` if the file has not changed. */
export async function readLock(path: string, known?: Lock): Promise<Lock | undefined> {
  const bytes = await readFile(path).catch((cause) => {
    if (causeCodeOf(cause) !== 'ENOENT') throw unreadable(path, cause)
  })
  if (!bytes) return undefined
  const text = decodeFile(bytes, path)
  return text === known?.text ? known : parseLock(text, path)
}

/** One tool to a line, in a fixed order, so that a diff of the file shows just what changed. */
export function printLock(all: Iterable<Api>): string {
  const block = (lines: string[], indent: string): string => `{\n${lines.sort().join(',\n')}\n${indent}}`
  const apis = Array.from(all, ({ name: api, source: { tools } }) => {
    const lines = tools.map((tool) => {
      const locked: LockedTool = { route: routeOf(tool), digest: tool.digest() }
      return `      ${JSON.stringify(tool.name)}: ${JSON.stringify(locked)}`
    })
    return `    ${JSON.stringify(api)}: ${block(lines, '    ')}`
  })
  return `{\n  "version": ${VERSION},\n  "apis": ${block(apis, '  ')}\n}\n`
}

function lockedTools({ apis }: Lock, api: string): Record<string, LockedTool> {
  return objectOf(ownValue(apis, api)) as Record<string, LockedTool>
}

function differenceOf(tool: SourceTool, locked: LockedTool | undefined): string | undefined {
  if (!locked) return 'is new'
  if (locked.route !== routeOf(tool)) return `has moved from ${locked.route} to ${routeOf(tool)}`
  return locked.digest === tool.digest() ? undefined : 'has a changed definition'
}

/** The tools that differ from the lock, each with how. */
export async function withheldBy(lock: Lock, api: string, { tools }: Source): Promise<Map<SourceTool, string>> {
  const locked = lockedTools(lock, api)
  const withheld = new Map<SourceTool, string>()
  await forEachPaced(tools, (tool) => {
    const difference = differenceOf(tool, ownValue(locked, tool.name))
    if (difference) withheld.set(tool, difference)
  })
  return withheld
}

/** The names in the lock that the source no longer has. */
export function goneFrom(lock: Lock, api: string, { tools }: Source): string[] {
  const names = new Set(tools.map(({ name }) => name))
  return Object.keys(lockedTools(lock, api)).filter((name) => !names.has(name))
}
