import assert from 'node:assert/strict'
import { parseExact } from './payloads.ts'

export interface ToolResult {
  content: { text?: string; resource?: { blob?: string } }[]
  structuredContent?: unknown
  isError?: boolean
}

/** Throws unless the result is the one that its call should get. */
export type Check = (result: ToolResult) => void

function firstText({ content }: ToolResult): string {
  return content[0]?.text ?? assert.fail('The result does not start with text.')
}

export function structured(value: unknown): Check {
  return (result) => {
    assert.deepEqual(result.structuredContent, value)
    assert.deepEqual(parseExact(firstText(result)), value)
  }
}

export function enveloped(value: unknown): Check {
  return (result) => {
    const { status, data } = parseExact(firstText(result)) as { status: unknown; data: unknown }
    assert.deepEqual({ status, data }, { status: 200, data: value })
  }
}

export function embedded(bytes: Buffer): Check {
  return ({ content }) => {
    assert.ok(
      content.some(({ resource }) => resource?.blob === bytes.toString('base64')),
      'No resource holds the bytes.',
    )
  }
}

/** What the peer gives: the body as text, with its long numbers rounded. That is not held against it. */
export function roundedText(body: Buffer): Check {
  return (result) => assert.deepEqual(JSON.parse(firstText(result)), JSON.parse(body.toString()))
}

/**
 * Checks the replies to one call that is made again and again. A reply is parsed and checked in full unless, but for
 * its id, it is byte for byte one that has been. Ids must all be of one length.
 */
export function replyChecker(check: Check): (reply: Buffer, id: number) => void {
  let checked = Buffer.alloc(0)
  let idAt = 0
  return (reply, id) => {
    checked.write(`${id}`, idAt, 'latin1')
    if (checked.length > 0 && reply.equals(checked)) return
    const message = parseExact(reply.toString()) as { id: unknown; result?: ToolResult }
    assert.equal(message.id, id, `Call ${id} got the reply to ${message.id}.`)
    assert.ok(message.result && !message.result.isError, `The call failed: ${reply.subarray(0, 600)}`)
    check(message.result)
    checked = Buffer.from(reply)
    idAt = reply.indexOf(`${id}`)
  }
}
