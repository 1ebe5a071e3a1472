import type { Wire } from '../json/wire.ts'
import { readId } from './message.ts'

/** How much of each end of a message is looked at. */
export const EDGE = 512

const PLAIN = String.raw`\s*(?:"[ !#-[\]-~]*"|0|-?[1-9]\d{0,14})\s*`
const OTHER_MEMBER = String.raw`\s*"(?:jsonrpc|method)"\s*:${PLAIN}`
const AT_HEAD = new RegExp(String.raw`^\s*\{(?:${OTHER_MEMBER},)*\s*"id"\s*:(${PLAIN}),`)
const AT_TAIL = new RegExp(String.raw`,\s*"id"\s*:(${PLAIN})(?:,${OTHER_MEMBER})*\}\s*$`)

/**
 * The id of a request that is too large or too deep to parse. It stands before or after `params`, so near one end.
 * On stdio, a refusal without it would leave the client waiting until its timeout.
 */
export function idAtEdge(head: Buffer, tail: Buffer): Wire | undefined {
  const match = AT_HEAD.exec(head.toString('latin1', 0, EDGE)) ?? AT_TAIL.exec(tail.subarray(-EDGE).toString('latin1'))
  return match?.[1] ? readId(JSON.parse(match[1])) : undefined
}
