import { expect, test } from 'vitest'
import { ClientAdapter } from '../../src/sign-in/adapter.ts'
import { createStore } from '../../src/store/open.ts'

test('a flood of registrations pushes out the oldest unused client, and never one in use', async () => {
  const store = createStore({})
  const clients = new ClientAdapter(store)
  for (const id of ['used', 'unused']) await clients.upsert(id, { client_id: id })
  await clients.keep('used')
  for (let i = 0; i < 2500; i++) await clients.upsert(`flood ${i}`, {})
  expect([await clients.find('used'), await clients.find('unused')]).toEqual([{ client_id: 'used' }, undefined])
  expect(await store.table('clients').count()).toBe(1001)
})
