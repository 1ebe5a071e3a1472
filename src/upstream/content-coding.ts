import zlib from 'node:zlib'
import { headerOf, type ReceivedHeaders } from '../base/http.ts'

type Decode = (bytes: Buffer, options: { maxOutputLength: number }) => Buffer

const MAX_CODINGS = 3

const DECODERS = new Map<string, Decode | undefined>([
  ['identity', (bytes) => bytes],
  ['gzip', zlib.gunzipSync],
  ['x-gzip', zlib.gunzipSync],
  ['br', zlib.brotliDecompressSync],
  // Some servers leave off the zlib wrapper (RFC 9110, section 8.4.1.2).
  [
    'deflate',
    (bytes, options) => (((bytes[0] ?? 0) & 0x0f) === 8 ? zlib.inflateSync : zlib.inflateRawSync)(bytes, options),
  ],
  // Node has it from 22.15.
  ['zstd', (zlib as { zstdDecompressSync?: Decode }).zstdDecompressSync],
])

/** Undoes `Content-Encoding`, and stops as soon as the output passes `maxSize`. */
export function decodeContent(bytes: Buffer, headers: ReceivedHeaders, maxSize: number): Buffer {
  const declared = headerOf(headers, 'content-encoding')
  // Some servers put the charset in this header.
  if (!declared || bytes.length === 0 || /^(none|binary|utf-?8)$/i.test(declared)) return bytes
  const codings = declared.toLowerCase().split(',')
  return codings.reduceRight((coded, coding) => {
    const decode = DECODERS.get(coding.trim())
    if (!decode || codings.length > MAX_CODINGS) throw new Error('Unknown content coding')
    return decode(coded, { maxOutputLength: maxSize })
  }, bytes)
}
