// Just enough HTTP/1.1 for the load and the backend, which share a core and must cost far less than what they measure.

export type Headers = Record<string, string>

export function httpMessage(startLine: string, headers: Headers, body: Buffer = Buffer.alloc(0)): Buffer {
  const fields = Object.entries(body.length > 0 ? { ...headers, 'content-length': body.length } : headers)
  const head = [startLine, ...fields.map(([name, value]) => `${name}: ${value}`), '', ''].join('\r\n')
  return Buffer.concat([Buffer.from(head), body])
}

/**
 * Takes the bytes of a connection and reports each message, or each chunk of an event stream unless it `waitsForEnd`.
 * A body is a view of the reader's own buffer, good until more bytes come.
 */
export function httpReader(
  onMessage: (head: string, body: Buffer) => void,
  waitsForEnd = false,
): (bytes: Buffer) => void {
  let store = Buffer.alloc(0)
  let start = 0
  let end = 0
  let head = ''
  let length: number | 'chunked' = 0
  let chunks: Buffer[] = []

  function finish(body: Buffer): void {
    onMessage(head, body)
    head = ''
  }

  // Each step returns how many bytes it took, or nothing if it needs more.
  function readHead(unread: Buffer): number | undefined {
    const headEnd = unread.indexOf('\r\n\r\n')
    if (headEnd < 0) return
    head = unread.toString('latin1', 0, headEnd)
    const declared = /^content-length: (\d+)/im.exec(head)?.[1]
    length = declared ? Number(declared) : /^transfer-encoding: chunked/im.test(head) ? 'chunked' : 0
    return headEnd + 4
  }

  function readBody(unread: Buffer, size: number): number | undefined {
    if (unread.length < size) return
    finish(unread.subarray(0, size))
    return size
  }

  function readChunk(unread: Buffer): number | undefined {
    const from = unread.indexOf('\n') + 1
    const to = from + Number.parseInt(unread.toString('latin1', 0, from), 16)
    if (from === 0 || unread.length < to + 2) return
    if (from === to) {
      finish(Buffer.concat(chunks))
      chunks = []
    } else if (!waitsForEnd && head.includes('text/event-stream')) onMessage(head, unread.subarray(from, to))
    else chunks.push(Buffer.from(unread.subarray(from, to)))
    return to + 2
  }

  return (bytes) => {
    if (start === end) start = end = 0
    if (end + bytes.length > store.length) store = Buffer.concat([store], 2 * (end + bytes.length))
    end += bytes.copy(store, end)
    while (head || start < end) {
      const unread = store.subarray(start, end)
      const taken = !head ? readHead(unread) : length === 'chunked' ? readChunk(unread) : readBody(unread, length)
      if (taken === undefined) return
      start += taken
    }
  }
}
