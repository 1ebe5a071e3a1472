import { promisify } from 'node:util'
import zlib from 'node:zlib'
import { ByteBuffer } from '../base/byte-buffer.ts'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'
import { remember } from '../base/lazy.ts'
import { Queue } from '../base/queue.ts'

const MAX_CODINGS = 3
/** Decoding this much holds up other calls for less than a millisecond. */
const SMALL = 256 * 1024

/** Zlib's name for each decoder. Node has zstd from 22.15. */
const DECODERS = new Map([
  ['gzip', 'gunzip'],
  ['x-gzip', 'gunzip'],
  ['br', 'brotliDecompress'],
  ['deflate', 'inflate'],
  ['zstd', 'zstdDecompress'],
])

/** The codings to undo, outermost first. */
function codingsOf(declared: string): string[] {
  const codings = declared.toLowerCase().split(',')
  if (codings.length > MAX_CODINGS) throw new Error('Too many content codings')
  const names = codings.map((coding) => coding.trim())
  // Some servers put the charset in this header.
  return names.filter((name) => !/^(identity|none|binary|utf-?8)?$/.test(name)).reverse()
}

/** All of zlib's decoders are called as `gunzip` is. */
function decoderOf(coding: string, bytes: Buffer): 'gunzip' {
  // Some servers leave off the zlib wrapper (RFC 9110, section 8.4.1.2).
  const name = coding === 'deflate' && ((bytes[0] ?? 0) & 0x0f) !== 8 ? 'inflateRaw' : DECODERS.get(coding)
  if (!name || !(name in zlib)) throw new Error('Unknown content coding')
  return name as 'gunzip'
}

/** Undoes `Content-Encoding` at once. A body that is large or faulty gives nothing, and is left to `decodeInTurn`. */
export function decodeSmall(bytes: Buffer, headers: ReceivedHeaders, maxSize: number): Buffer | undefined {
  const declared = headerOf(headers, 'content-encoding')
  if (!declared || bytes.length === 0) return bytes
  if (bytes.length > SMALL) return undefined
  const options = { maxOutputLength: Math.min(maxSize, SMALL) }
  try {
    return codingsOf(declared).reduce((coded, coding) => zlib[`${decoderOf(coding, coded)}Sync`](coded, options), bytes)
  } catch {
    return undefined
  }
}

const queues = new WeakMap<object, Queue>()

/**
 * Undoes `Content-Encoding` off the main thread, and stops as soon as the output passes `maxSize`. An owner's bodies
 * take turns, so that a backend that sends compression bombs takes one thread and one body's memory.
 */
export function decodeInTurn(
  owner: object,
  bytes: Buffer,
  headers: ReceivedHeaders,
  maxSize: number,
  isWanted: () => boolean,
): Promise<Buffer> {
  return remember(queues, owner, () => new Queue()).run(async () => {
    if (!isWanted()) throw new Error('No longer wanted')
    let body = bytes
    for (const coding of codingsOf(headerOf(headers, 'content-encoding') ?? '')) {
      body = await promisify(zlib[decoderOf(coding, body)])(body, { maxOutputLength: maxSize, chunkSize: SMALL })
    }
    return body
  })
}

/** Undoes one coding of a body that was cut off, as far as it goes and up to `maxSize`. */
function decodePart(bytes: Buffer, coding: string, maxSize: number): Promise<Buffer> {
  const name = decoderOf(coding, bytes)
  const decoder = zlib[`create${name.charAt(0).toUpperCase()}${name.slice(1)}` as 'createGunzip']()
  const decoded = new ByteBuffer()
  decoder.on('data', (chunk: Buffer) => {
    decoded.add(chunk.subarray(0, maxSize - decoded.size))
    if (decoded.size === maxSize) decoder.destroy()
  })
  // The decoder is ended only once it has given all that it can, since it then fails for want of the rest.
  decoder.on('error', () => {}).write(bytes, () => decoder.end())
  return new Promise((resolve) => decoder.on('close', () => resolve(decoded.take())))
}

/** What `decodeInTurn` does, for the start of a stream. */
export function decodeStart(owner: object, bytes: Buffer, headers: ReceivedHeaders, maxSize: number): Promise<Buffer> {
  return remember(queues, owner, () => new Queue()).run(async () => {
    let body = bytes
    for (const coding of codingsOf(headerOf(headers, 'content-encoding') ?? '')) {
      body = await decodePart(body, coding, maxSize)
    }
    return body
  })
}
