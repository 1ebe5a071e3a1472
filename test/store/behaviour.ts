import { expect, onTestFinished, test } from 'vitest'
import { createStore } from '../../src/store/open.ts'
import type { Store } from '../../src/store/store.ts'
import { times } from '../support/statuses.ts'

export const SECRET = 'a secret that is long enough'

export function storeAt(options: { path?: string; secret?: string; previous_secret?: string }, redis?: string) {
  const store = createStore({ store: { path: '', secret: SECRET, ...options }, redis })
  onTestFinished(() => store.close())
  return store
}

/** What every driver must do. `openTwice` gives two connections to one new store. */
export function behavesAsStore(openTwice: () => Promise<Store[]>) {
  test('records are listed by table until they expire', async () => {
    const [one, other] = await openTwice()
    await one.table('birds').set('owl', { legs: 2 })
    await one.table('birds').set('dodo', { legs: 2 }, 300)
    await one.table('birds').update('dodo', () => ({ value: { legs: 0 } }))
    await one.table('fish').set('cod', false, 60_000)
    await expect.poll(() => other.table('birds').get('dodo')).toBeUndefined()
    expect([...(await other.table('birds').list())]).toEqual([['owl', { legs: 2 }]])
    expect([await other.table('birds').count(), await other.table('fish').get('cod')]).toEqual([1, false])
    expect(await other.table('birds').add('dodo', 1)).toBe(true)
  })

  test('of many at once, one adds, one takes, and no update is lost', async () => {
    const stores = await openTwice()
    const all = <T>(act: (store: Store) => Promise<T>) => Promise.all(times(20, (i) => act(stores[i % 2])))
    expect((await all((store) => store.table('t').add('k', 0))).filter(Boolean)).toHaveLength(1)
    await all((store) => store.table<number>('t').update('k', (old = 0) => ({ value: old + 1 })))
    expect((await all((store) => store.table('t').take('k'))).filter(Boolean)).toEqual([20])
  })
}
