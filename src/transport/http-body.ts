import type { IncomingMessage } from 'node:http'
import type { Share } from '../base/budget.ts'
import { ByteBuffer } from '../base/byte-buffer.ts'
import { essenceOf, JSON_TYPE } from '../base/media-type.ts'
import { formatSize } from '../base/text.ts'
import { NO_ROOM_FOR_REQUEST } from '../core/memory.ts'
import { Refusal } from '../core/refusal.ts'

export function tooLarge(maxSize: number): Refusal {
  return new Refusal('too_large', `The message is larger than ${formatSize(maxSize)} (max_request_size).`)
}

/** A request's JSON as bytes, or nothing if its client left first. What comes past a limit is read and dropped. */
export function readBody(request: IncomingMessage, maxSize: number, share: Share): Promise<Buffer | undefined> {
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
    const body = new ByteBuffer()
    const onData = (chunk: Buffer): void => {
      const isTooLarge = body.size + chunk.length > maxSize
      if (isTooLarge || !share.take(chunk.length)) {
        request.off('data', onData)
        body.take()
        share.release()
        reject(isTooLarge ? tooLarge(maxSize) : NO_ROOM_FOR_REQUEST)
      } else body.add(chunk)
    }
    request.on('data', onData)
    request.on('end', () => resolve(body.take()))
    request.on('error', () => resolve(undefined))
  })
}
