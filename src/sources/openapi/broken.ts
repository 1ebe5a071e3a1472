import { messageOf } from '../../base/error.ts'
import type { Tool } from './tool.ts'

/** An operation whose schemas defeat us is reported, and never takes the others down. */
export function unlessBroken<T>({ api, operation }: Tool, convert: () => T): T | undefined {
  try {
    return convert()
  } catch (error) {
    const message = `${operation.method} ${operation.path} is skipped. Its schemas cannot be converted: ${messageOf(error)}`
    api.description.diagnostics.push({ severity: 'error', message, nodes: [operation.node] })
    return undefined
  }
}
