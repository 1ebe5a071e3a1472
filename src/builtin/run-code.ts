import type { BuiltinTool } from '../core/catalog.ts'
import type { Definition } from '../core/tool.ts'
import { DESCRIBE, RUN_CODE } from './definitions.ts'
import { type BuiltinOptions, builtinTool } from './tool.ts'

function definitionOf(isReadOnly: boolean, { limits: { scripts } }: BuiltinOptions): Definition {
  const description = [
    `Runs a script that calls ${isReadOnly ? 'read-only ' : ''}operations, so that only its result comes back. Use it to page, count, join or ${isReadOnly ? 'filter' : 'change many things'}.`,
    `\`await tools.<name>(args)\` gives the answer's data, in the shape that ${DESCRIBE} gives under "returns". A failed call throws an error with .status and .data.`,
    '`tools.<name>.raw(args)` gives {status, headers, data} for any status.',
    `Integers past 2^53 are BigInts. console.log, setTimeout and Promise.all work; there is no fetch, import, URL or Buffer. At most ${scripts.max_calls} calls and ${scripts.timeout / 1000} s.`,
  ].join(' ')
  const code = {
    type: 'string',
    description: 'The body of an async JavaScript or TypeScript function. End with return.',
  }
  return {
    name: RUN_CODE,
    description,
    inputSchema: { type: 'object', properties: { code }, required: ['code'] },
    annotations: isReadOnly
      ? { readOnlyHint: true }
      : { readOnlyHint: false, destructiveHint: true, idempotentHint: false },
  }
}

export function runCodeTool(mode: 'read' | 'write', options: BuiltinOptions): BuiltinTool {
  const tool = builtinTool<{ code: string }>(definitionOf(mode === 'read', options), options, {
    async run({ code }, call) {
      const { runScript } = await import('./code/run.ts')
      return runScript(code, call, options)
    },
  })
  return mode === 'read' ? tool : { ...tool, readOnlyForm: runCodeTool('read', options) }
}
