import { fileURLToPath } from 'node:url'
import { chooseServer, inspect, OPERATOR, operatorCall } from '../../src/cli/inspect.ts'
import { callTool } from '../../src/core/call.ts'
import { resultMembers, type ToolResult } from '../../src/core/result.ts'
import { sizeOf, splicedToBytes } from '../../src/json/splice.ts'
import { percentile } from '../support/statistics.ts'
import type { QuerySet } from './queries.ts'

function textOf({ content }: ToolResult): string {
  return JSON.parse(splicedToBytes(content).toString())[0].text
}

/**
 * Bytes of the default list, and of a search with a description of its first hit. A model reads the hits once. On the
 * wire they stand twice, as text and as structured content, and quotes are escaped.
 */
export async function sizesOf({ file, queries }: QuerySet): Promise<Record<string, number>> {
  const sizes: Record<string, number> = {}
  await inspect(fileURLToPath(new URL(`../node_modules/${file}`, import.meta.url)), {}, async ({ servers }) => {
    const catalog = chooseServer(servers, undefined)
    const pairs: Record<'read' | 'wire', number[]> = { read: [], wire: [] }
    for (const { text: query } of queries) {
      const found = await callTool('search_tools', { query }, operatorCall(catalog))
      const name = JSON.parse(textOf(found)).tools[0]?.name
      const described = await callTool('describe_tool', { name }, operatorCall(catalog))
      pairs.read.push(Buffer.byteLength(textOf(found) + textOf(described)))
      pairs.wire.push(sizeOf(resultMembers(found)) + sizeOf(resultMembers(described)))
    }
    sizes.queries = queries.length
    sizes['tool list'] = (await catalog.list(OPERATOR)).length
    for (const [measure, values] of Object.entries(pairs)) {
      sizes[`${measure}, median`] = percentile(values, 0.5)
      sizes[`${measure}, 95th`] = percentile(values, 0.95)
    }
  })
  return sizes
}
