import { constants, type FileHandle, mkdir, open, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { causeCodeOf } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import { plural } from '../base/text.ts'
import { dayOf, daysIn, fileOf } from './files.ts'

const BATCH_MS = 50
const RETRY_MS = 1000
/** Lines wait for a slow or full disk up to this many characters, and later ones are dropped. */
const MAX_BACKLOG = 8 * 2 ** 20
const MAX_BATCH = 2 ** 20
const DAY_MS = 86_400_000
const NEWLINE = 0x0a

interface DurableLine {
  line: string
  resolve(): void
  reject(error: unknown): void
}

async function syncFolder(folder: string): Promise<void> {
  // Windows cannot open a folder, and need not.
  const handle = await open(folder).catch(() => undefined)
  await handle?.sync().finally(() => handle.close())
}

/**
 * Appends lines to the day's file, many in one write. The file is opened for each write, so that it may be moved or
 * removed at any time, and several processes may share it.
 */
export class AuditWriter {
  readonly folder: string
  /** In days. */
  #keep: number | undefined
  readonly #log: Log
  #durable: DurableLine[] = []
  #queued: string[] = []
  #backlog = 0
  #dropped = 0
  #timer: NodeJS.Timeout | undefined
  #flushing: Promise<void> | undefined
  #isFailing = false
  /** The day whose file is known to exist, and to end in a whole line. */
  #day: string | undefined

  constructor(folder: string, log: Log) {
    this.folder = folder
    this.#log = log
  }

  /** Makes the day's file and removes old ones, so that a wrong path shows in the log at once. */
  async prepare(keep: number | undefined): Promise<void> {
    if (this.#day !== undefined && keep === this.#keep) return
    this.#keep = keep
    this.#day = undefined
    await this.flush()
  }

  /** Settles once the line is on disk, and rejects if it cannot be put there. */
  appendDurably(line: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#durable.push({ line, resolve, reject })
      this.flush()
    })
  }

  append(line: string): void {
    if (this.#backlog > MAX_BACKLOG) this.#dropped += 1
    else {
      this.#queued.push(line)
      this.#backlog += line.length
    }
    this.#schedule()
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => this.flush(), this.#isFailing ? RETRY_MS : BATCH_MS).unref()
  }

  /** Writes what waits. It never rejects, and what cannot be written is tried again later. */
  flush(): Promise<void> {
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#flushing ??= this.#drain()
    return this.#flushing
  }

  async #drain(): Promise<void> {
    do await this.#writeBatch()
    while (this.#durable.length > 0 || (this.#backlog > MAX_BATCH && !this.#isFailing))
    this.#flushing = undefined
    if (this.#queued.length > 0) this.#schedule()
  }

  async #writeBatch(): Promise<void> {
    let durable: DurableLine[] = []
    let queued: string[] = []
    let written = 0
    try {
      const file = await this.#open()
      try {
        durable = this.#durable.splice(0)
        // While the disk fails, a long backlog must not be joined anew for each write that is refused.
        queued = this.#queued.slice(0, this.#isFailing ? 1 : undefined)
        const bytes = Buffer.from(durable.map(({ line }) => line).join('') + queued.join(''))
        while (written < bytes.length) written += (await file.write(bytes, written)).bytesWritten
        if (durable.length > 0) await file.datasync()
      } finally {
        await file.close()
      }
      for (const { resolve } of durable) resolve()
      this.#forget(queued.length)
      this.#noteSuccess()
    } catch (error) {
      for (const { line } of durable) written -= Buffer.byteLength(line)
      const firstUnwritten = queued.findIndex((line) => {
        written -= Buffer.byteLength(line)
        return written < 0
      })
      this.#forget(firstUnwritten < 0 ? queued.length : firstUnwritten)
      for (const { reject } of [...durable, ...this.#durable.splice(0)]) reject(error)
      this.#noteFailure(error)
    }
  }

  #forget(count: number): void {
    for (const line of this.#queued.splice(0, count)) this.#backlog -= line.length
  }

  async #open(): Promise<FileHandle> {
    const day = dayOf(Date.now())
    const path = join(this.folder, fileOf(day))
    const known =
      day === this.#day ? await open(path, constants.O_WRONLY | constants.O_APPEND).catch(() => undefined) : undefined
    if (known) return known
    await mkdir(this.folder, { recursive: true, mode: 0o700 })
    await this.#removeOld()
    const file = await open(path, 'a+', 0o600)
    try {
      // A crash or a full disk may have left half a line, which must not spoil the next.
      const { size } = await file.stat()
      const last = size > 0 ? (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer[0] : NEWLINE
      if (last !== NEWLINE) await file.write('\n')
      await syncFolder(this.folder)
    } catch (error) {
      await file.close()
      throw error
    }
    this.#day = day
    return file
  }

  async #removeOld(): Promise<void> {
    if (this.#keep === undefined) return
    const oldest = dayOf(Date.now() - this.#keep * DAY_MS)
    for (const day of await daysIn(this.folder)) {
      if (day >= oldest) break
      await rm(join(this.folder, fileOf(day)), { force: true }).catch((error) =>
        this.#log.warn(`The audit's old file ${fileOf(day)} cannot be removed (${causeCodeOf(error)}).`),
      )
    }
  }

  #noteFailure(error: unknown): void {
    if (!this.#isFailing) {
      this.#log.error(
        `The audit in ${this.folder} cannot be written (${causeCodeOf(error)}). Writes are refused until it can.`,
      )
    }
    this.#isFailing = true
    this.#day = undefined
  }

  #noteSuccess(): void {
    if (this.#isFailing) this.#log.info('The audit is written again.')
    if (this.#dropped > 0) this.#log.warn(`The audit lost ${plural(this.#dropped, 'line')} of reads and outcomes.`)
    this.#isFailing = false
    this.#dropped = 0
  }

  async close(): Promise<void> {
    do await this.flush()
    while (this.#queued.length > 0 && !this.#isFailing)
    clearTimeout(this.#timer)
    const lost = this.#queued.length + this.#dropped
    if (lost > 0) this.#log.warn(`The audit lost ${plural(lost, 'line')} of reads and outcomes.`)
  }
}
