import { LRUCache } from 'lru-cache'
import { remember } from '../base/lazy.ts'
import { waitForTimeSlice } from '../core/caller.ts'
import type { CallContext } from '../core/tool.ts'
import type { Select } from '../json/select/index.ts'

const selects = new LRUCache<string, Select>({ max: 200 })

async function compile(expression: string, call: CallContext): Promise<Select> {
  const { compileSelect } = await import('../json/select/index.ts')
  await waitForTimeSlice(call)
  return remember(selects, expression, () => compileSelect(expression))
}

/** An agent's `select` argument, compiled. */
export function selectOf(written: string | undefined, call: CallContext): Select | Promise<Select> | undefined {
  const expression = written?.trim()
  return expression ? (selects.get(expression) ?? compile(expression, call)) : undefined
}
