import type { IncomingMessage } from 'node:http'
import { essenceOf, JSON_TYPE } from '../base/media-type.ts'
import { formatSize } from '../base/text.ts'
import type { MemoryShare } from '../core/memory.ts'
import { NO_ROOM_FOR_REQUEST } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'
import { MessageBuffer, type UnreadMessage } from '../mcp/message-buffer.ts'

export function tooLarge(maxSize: number): Refusal {
  return new Refusal('too_large', `The message is larger than ${formatSize(maxSize)} (max_request_size).`)
}

/**
 * A request's JSON as bytes, or nothing if its client left first. What comes past a limit is read and dropped. Where
 * there is no room for the body it rejects at once or, with `needsId`, waits for the end and returns what that tells.
 */
export function readBody(
  request: IncomingMessage,
  maxSize: number,
  share: MemoryShare,
  needsId: boolean,
): Promise<Buffer | UnreadMessage | undefined> {
  const { 'content-type': type = '', 'content-length': length } = request.headers
  // A page can post other types to any address without asking first.
  if (type !== JSON_TYPE && essenceOf(type) !== JSON_TYPE) {
    throw new Refusal('unsupported_media_type', `Send the message as ${JSON_TYPE}.`)
  }
  if (Number(length) > maxSize) throw tooLarge(maxSize)
  if (request.readableEnded) {
    throw new Refusal('internal', 'The body was read already. Mount the gateway before any body parser.')
  }
  return new Promise((resolve, reject) => {
    if (request.destroyed) return resolve(undefined)
    const body = new MessageBuffer()
    let size = 0
    const onData = (chunk: Buffer): void => {
      size += chunk.length
      body.add(chunk)
      if (size <= maxSize && (body.isDiscarded || share.take(chunk.length))) return
      body.discard()
      share.release()
      if (size <= maxSize && needsId) return
      request.off('data', onData)
      reject(size > maxSize ? tooLarge(maxSize) : NO_ROOM_FOR_REQUEST)
    }
    request.on('data', onData)
    request.on('end', () => resolve(body.take()))
    request.on('error', () => resolve(undefined))
  })
}
