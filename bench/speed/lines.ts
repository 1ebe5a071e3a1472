import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { type Child, LOOPBACK, PATIENCE_MS } from '../support/child.ts'
import { httpReader } from './http.ts'

/** A way to a gateway that carries one request at a time. */
export interface Line {
  exchange(request: Buffer, id: number): Promise<Buffer>
  close(): void
}

export interface HttpLine extends Line {
  exchange(request: Buffer): Promise<Buffer>
  /** Waits for the next message without asking for one. */
  next(): Promise<Buffer>
  /** The status line and headers of the latest reply. */
  head: string
}

interface Waiter {
  resolve(reply: Buffer): void
  reject(error: Error): void
}

const readBuffer = Buffer.alloc(1 << 20)

function onBreak(socket: Socket, reject: Waiter['reject']): void {
  socket.setTimeout(PATIENCE_MS, () => reject(new Error(`No reply came in ${PATIENCE_MS / 1000} s.`)))
  socket.on('error', reject).on('end', () => reject(new Error('The gateway closed the connection.')))
}

/** Any status but a 2xx is a rejection. */
export async function openHttpLine(port: number, waitsForEnd = false): Promise<HttpLine> {
  let waiter: Waiter | undefined
  const read = httpReader((head, body) => {
    line.head = head
    if (head.startsWith('HTTP/1.1 2')) waiter?.resolve(body)
    else waiter?.reject(new Error(`${head.split('\r')[0]}: ${body.subarray(0, 600)}`))
  }, waitsForEnd)
  const callback = (length: number): boolean => {
    read(readBuffer.subarray(0, length))
    return true
  }
  const socket = connect({ host: LOOPBACK, port, noDelay: true, onread: { buffer: readBuffer, callback } })
  const line: HttpLine = {
    head: '',
    next: () =>
      new Promise((resolve, reject) => {
        waiter = { resolve, reject }
      }),
    exchange(request: Buffer): Promise<Buffer> {
      socket.write(request)
      return line.next()
    },
    close: () => socket.destroy(),
  }
  onBreak(socket, (error) => waiter?.reject(error))
  await once(socket, 'connect')
  return line
}

/** The child's stdin and stdout, which many callers may share: replies are told apart by their ids. */
export function stdioLine({ process: { stdin, stdout } }: Child): Line {
  const waiters = new Map<number, Waiter>()
  const rejectAll = (error: Error): void => {
    for (const { reject } of waiters.values()) reject(error)
  }
  stdin?.on('error', rejectAll)
  onBreak(stdout as Socket, rejectAll)
  createInterface(stdout as Socket).on('line', (reply) => {
    const id = Number(/"id":(\d{9})\b/.exec(reply)?.[1])
    const waiter = waiters.get(id)
    if (!waiter) return rejectAll(new Error(`No call was waiting for ${reply.slice(0, 600)}`))
    waiters.delete(id)
    waiter.resolve(Buffer.from(reply))
  })
  return {
    exchange(request: Buffer, id: number): Promise<Buffer> {
      stdin?.write(request)
      return new Promise((resolve, reject) => waiters.set(id, { resolve, reject }))
    },
    close: () => stdin?.end(),
  }
}
