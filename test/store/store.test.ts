import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { describe, expect, test } from 'vitest'
import { createStore } from '../../src/store/open.ts'
import { scratch } from '../support/files.ts'
import { launch } from '../support/process.ts'
import { behavesAsStore, SECRET, storeAt } from './behaviour.ts'

const newPath = () => join(scratch().folder, 'ferrule.db')

describe('in memory', () =>
  behavesAsStore(async () => {
    const store = createStore({})
    return [store, store]
  }))

describe('in a file', () => {
  behavesAsStore(async () => {
    const path = newPath()
    return [storeAt({ path }), storeAt({ path })]
  })

  test('nothing in it can be read, and only its owner may try', async () => {
    const { folder } = scratch()
    await storeAt({ path: join(folder, 'db') })
      .table('of-alice')
      .set('token-as-key', 'token-as-value')
    for (const file of readdirSync(folder).map((name) => join(folder, name))) {
      expect(readFileSync(file, 'latin1')).not.toMatch(/alice|token-as/)
      expect(statSync(file).mode & 0o077).toBe(0)
    }
  })

  test('a wrong secret destroys nothing, and previous_secret changes it', async () => {
    const path = newPath()
    const secret = 'another secret, just as long'
    await storeAt({ path }).table('t').set('k', 1)
    await expect(storeAt({ path, secret }).open()).rejects.toThrow(/another secret.*previous_secret/)
    expect(await storeAt({ path }).table('t').get('k')).toBe(1)
    await storeAt({ path, secret, previous_secret: SECRET }).open()
    expect(await storeAt({ path, secret }).table('t').get('k')).toBe(1)
    await expect(storeAt({ path }).open()).rejects.toThrow(/another secret/)
  })

  test("a later format, another program's database and any other file are refused", async () => {
    const [later, foreign, notes] = [newPath(), newPath(), newPath()]
    await storeAt({ path: later }).open()
    new Database(later).exec(`UPDATE records SET value = '{"version":2}'`)
    await expect(storeAt({ path: later }).open()).rejects.toThrow(/has format 2/)
    new Database(foreign).exec('CREATE TABLE birds (name)')
    await expect(storeAt({ path: foreign }).open()).rejects.toThrow(/another program's database/)
    writeFileSync(notes, 'my notes')
    await expect(storeAt({ path: notes }).open()).rejects.toThrow(/cannot be opened: file is not a database/)
    expect(readFileSync(notes, 'utf8')).toBe('my notes')
  })

  test('a kill among writes loses none that finished, and leaves no lock', async () => {
    const path = newPath()
    for (const round of ['a', 'b', 'c']) {
      const script = `
        const { createStore } = await import('./src/store/open.ts')
        const table = createStore(${JSON.stringify({ store: { path, secret: SECRET } })}).table('${round}')
        for (let i = 0; ; i++) {
          await table.set(String(i), 'x'.repeat(20_000))
          console.log('wrote', i)
        }`
      const writer = launch(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script])
      await writer.waitFor(/wrote 20\n/)
      writer.child.kill('SIGKILL')
      await writer.closed
      const kept = await storeAt({ path }).table(round).list()
      expect([...kept.keys()]).toEqual(expect.arrayContaining(writer.stdout.match(/\d+(?=\n)/g) ?? ['none']))
    }
  }, 60_000)
})
