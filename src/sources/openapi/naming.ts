import { remember } from '../../base/lazy.ts'
import { shortName, uniqueName } from '../../base/names.ts'
import type { Operation } from './document/operation.ts'

function nameFromRoute({ method, path }: Operation): string {
  const words = path
    .replace(/\{([^{}]*)\}/g, '/by_$1/')
    .replace(/\*/g, 'any')
    .match(/[A-Za-z0-9_-]+/g) ?? ['root']
  return [method.toLowerCase().replace(/[^\w-]/g, '_'), ...words].join('_')
}

export function preferredName(operation: Operation): string {
  const { id = '' } = operation
  return shortName(/[A-Za-z0-9]/.test(id) ? id.replace(/[^A-Za-z0-9_-]/gu, '_') : nameFromRoute(operation))
}

/**
 * Names every operation of a document, so that picking some never renames the others. An `operationId` that is a
 * valid name already has first claim on it; other clashes are numbered in the order of path and method.
 */
export function nameOperations(operations: readonly Operation[]): Map<Operation, string> {
  const names = new Map(operations.map((operation) => [operation, preferredName(operation)]))
  const claimants = new Map<string, Operation[]>()
  for (const [operation, name] of names) remember(claimants, name, () => []).push(operation)
  const taken = new Set(claimants.keys())
  for (const [name, rivals] of claimants) {
    if (rivals.length === 1) continue
    const rank = ({ id, path, method }: Operation): string => `${id === name ? 0 : 1} ${path} ${method}`
    const [, ...losers] = rivals.sort((a, b) => (rank(a) < rank(b) ? -1 : 1))
    for (const [index, operation] of losers.entries()) names.set(operation, uniqueName(`${name}_${index + 2}`, taken))
  }
  return names
}
