/** A bare MCP client over HTTP, for tests that look at the wire. It needs no handshake. */
export function clientOf(url: string, headers: Record<string, string> = {}) {
  let lastId = 0

  /** Sends a message, or any text. */
  async function post(message: unknown, init: { headers?: Record<string, string>; signal?: AbortSignal } = {}) {
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...headers,
        ...init.headers,
      },
      body: typeof message === 'string' ? message : JSON.stringify(message),
      signal: init.signal,
    })
    const raw = await response.text()
    const { id, result, error } = raw ? JSON.parse(raw) : ({} as Record<string, undefined>)
    return { status: response.status, headers: response.headers, raw, id, result, error }
  }

  const request = (method: string, params: object = {}) => post({ jsonrpc: '2.0', id: ++lastId, method, params })

  /** Arguments given as text are sent as they are, which keeps long numbers exact. */
  function call(name: string, args: object | string = {}) {
    const params = `{"name":${JSON.stringify(name)},"arguments":${typeof args === 'string' ? args : JSON.stringify(args)}}`
    return post(`{"jsonrpc":"2.0","id":${++lastId},"method":"tools/call","params":${params}}`)
  }

  const list = async () => (await request('tools/list')).result.tools
  const names = async (): Promise<string[]> => (await list()).map(({ name }: { name: string }) => name)
  return { url, post, request, call, list, names }
}

type Result = { content: { type: string; text?: string }[] }

export const textOf = (result: unknown) => (result as Result).content.map((block) => block.text ?? '').join('\n')

/** The JSON in a result's first block: the envelope, or a structured body. */
export const envelopeOf = (result: unknown) => JSON.parse((result as Result).content[0]?.text ?? '')
