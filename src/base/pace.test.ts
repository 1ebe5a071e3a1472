import { expect, test } from 'vitest'
import { waitForSlice } from './pace.ts'

test('owners take turns, and other work goes on between long steps', async () => {
  const order: string[] = []
  const step = async (owner: string) => {
    await waitForSlice(owner)
    order.push(owner)
    setImmediate(() => order.push('other'))
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
  }
  await Promise.all(['many', 'many', 'many', 'few'].map(step))
  expect(order.join(' ')).toBe('many other few other many other many')
})
