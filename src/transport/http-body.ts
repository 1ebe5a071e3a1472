import type { IncomingMessage } from 'node:http'
import { essenceOf, JSON_TYPE } from '../base/media-type.ts'
import { Refusal } from '../base/refusal.ts'
import { formatSize } from '../base/text.ts'

export function tooLarge(maxSize: number): Refusal {
  return new Refusal('too_large', `The message is larger than ${formatSize(maxSize)} (max_request_size).`)
}

/** A request's JSON as bytes, or nothing if its client left first. What comes past the limit is read and dropped. */
export function readBody(request: IncomingMessage, maxSize: number): Promise<Buffer | undefined> {
  const { 'content-type': type = '', 'content-length': length } = request.headers
  // A page can post other types to any address without asking first.
  if (type !== JSON_TYPE && essenceOf(type) !== JSON_TYPE) {
    throw new Refusal('unsupported_media_type', `Send the message as ${JSON_TYPE}.`)
  }
  if (Number(length) > maxSize) throw tooLarge(maxSize)
  if (request.readableEnded)
    throw new Refusal('internal', 'The body was read already. Mount the gateway before any body parser.')
  return new Promise((resolve, reject) => {
    if (request.destroyed) return resolve(undefined)
    const chunks: Buffer[] = []
    let size = 0
    request.on('data', (chunk: Buffer) => {
      size += chunk.length
      if (size <= maxSize) chunks.push(chunk)
      else if (chunks.splice(0).length > 0 || size === chunk.length) reject(tooLarge(maxSize))
    })
    request.on('end', () => resolve(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)))
    request.on('error', () => resolve(undefined))
  })
}
