import { fileURLToPath } from 'node:url'
import { chooseServer, inspect, OPERATOR, operatorCall } from '../../src/cli/inspect.ts'
import { callTool } from '../../src/core/call.ts'
import { resultMembers } from '../../src/core/result.ts'
import { sizeOf, splicedToBytes } from '../../src/json/splice.ts'
import { percentile } from '../support/statistics.ts'

/** Bytes on the wire: of the default list, and of a search with a description of its first hit. */
export async function sizesOf(file: string, queries: string[]): Promise<Record<string, number>> {
  const sizes: Record<string, number> = {}
  await inspect(fileURLToPath(new URL(`../node_modules/${file}`, import.meta.url)), {}, async ({ servers }) => {
    const catalog = chooseServer(servers, undefined)
    const context = operatorCall(catalog)
    const pairs: number[] = []
    for (const query of queries) {
      const found = await callTool('search_tools', { query }, context)
      const { result } = JSON.parse(`{"result":{${splicedToBytes(resultMembers(found))}}}`)
      const described = await callTool('describe_tool', { name: result.structuredContent.tools[0]?.name }, context)
      pairs.push(sizeOf(resultMembers(found)) + sizeOf(resultMembers(described)))
    }
    sizes['tool list'] = (await catalog.list(OPERATOR)).length
    sizes['search and describe, median'] = percentile(pairs, 0.5)
    sizes['search and describe, 95th percentile'] = percentile(pairs, 0.95)
  })
  return sizes
}
