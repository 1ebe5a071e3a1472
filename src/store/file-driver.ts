import { closeSync, mkdirSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import Database from 'libsql'
import { FerruleError, messageOf } from '../base/error.ts'
import { remember } from '../base/lazy.ts'
import type { Driver, Row } from './driver.ts'

const SWEEP_EVERY_MS = 60_000
/** "FRRL", which marks an SQLite file as ours. */
const APPLICATION_ID = 0x4652524c

const SETUP = `
PRAGMA application_id = ${APPLICATION_ID};
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS records (tbl TEXT, key TEXT, value TEXT, expires REAL, PRIMARY KEY (tbl, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS expiry ON records (expires);`

function openDatabase(path: string): Database.Database {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  // SQLite would let everyone read a new file. Its journal takes the file's mode.
  try {
    closeSync(openSync(path, 'wx', 0o600))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
  }
  const database = new Database(path)
  database.exec('PRAGMA busy_timeout = 2000')
  const [foreign] = database
    .prepare(`SELECT 1 FROM sqlite_schema, pragma_application_id WHERE application_id != ${APPLICATION_ID}`)
    .all()
  if (foreign) throw new Error("it is another program's database")
  database.exec(SETUP)
  return database
}

/** An SQLite file. Its locks are the system's, so they end with the process, and several processes may share it. */
export class FileDriver implements Driver {
  readonly place: string
  readonly cacheTime = 60_000
  readonly #database: Database.Database
  readonly #statements = new Map<string, Database.Statement<unknown[]>>()
  #sweptAt = 0

  constructor(path: string) {
    this.place = path
    try {
      this.#database = openDatabase(path)
    } catch (cause) {
      throw new FerruleError('invalid_config', `The store ${path} cannot be opened: ${messageOf(cause)}.`, { cause })
    }
  }

  async get(table: string, key: string): Promise<Row | undefined> {
    const sql = 'SELECT value, expires FROM records WHERE tbl = ? AND key = ? AND expires > ?'
    const [row] = this.#all<{ value: string; expires: number }>(sql, table, key, Date.now())
    return row && { value: row.value, expiresAt: row.expires }
  }

  async compareAndSet(table: string, key: string, expected: string | undefined, next?: Row): Promise<boolean> {
    const now = Date.now()
    if (now - this.#sweptAt > SWEEP_EVERY_MS) {
      this.#sweptAt = now
      this.#run('DELETE FROM records WHERE expires <= ?', now)
    }
    if (expected === undefined) {
      if (!next) return (await this.get(table, key)) === undefined
      const sql = `INSERT INTO records VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET value = excluded.value, expires = excluded.expires WHERE expires <= ?`
      return this.#run(sql, table, key, next.value, next.expiresAt, now)
    }
    const where = 'WHERE tbl = ? AND key = ? AND value = ? AND expires > ?'
    if (!next) return this.#run(`DELETE FROM records ${where}`, table, key, expected, now)
    const sql = `UPDATE records SET value = ?, expires = ? ${where}`
    return this.#run(sql, next.value, next.expiresAt, table, key, expected, now)
  }

  async list(table: string): Promise<Map<string, string>> {
    const sql = 'SELECT key, value FROM records WHERE tbl = ? AND expires > ?'
    const rows = this.#all<{ key: string; value: string }>(sql, table, Date.now())
    return new Map(rows.map(({ key, value }) => [key, value]))
  }

  async count(table: string): Promise<number> {
    const sql = 'SELECT count(*) AS count FROM records WHERE tbl = ? AND expires > ?'
    return this.#all<{ count: number }>(sql, table, Date.now())[0]?.count ?? 0
  }

  close(): void {
    this.#statements.clear()
    this.#database.close()
  }

  #prepared(sql: string): Database.Statement<unknown[]> {
    return remember(this.#statements, sql, () => this.#database.prepare(sql))
  }

  #all<T>(sql: string, ...values: (string | number)[]): T[] {
    return this.#prepared(sql).all(values) as T[]
  }

  /** Gives whether it changed anything. */
  #run(sql: string, ...values: (string | number)[]): boolean {
    return this.#prepared(sql).run(values).changes > 0
  }
}
