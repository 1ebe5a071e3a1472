import { once } from 'node:events'
import { connect } from 'node:net'
import { expect, test } from 'vitest'
import { startBackend } from './backend.ts'

test('the recording backend sees a chunked body', async () => {
  const backend = await startBackend()
  const socket = connect(backend.port, '127.0.0.1')
  socket.write('POST /x HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n{"a"\r\n3\r\n:1}\r\n0\r\n\r\n')
  await once(socket, 'data')
  expect(backend.requests).toMatchObject([{ text: '{"a":1}', headers: { 'transfer-encoding': 'chunked' } }])
})
