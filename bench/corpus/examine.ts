import { hash } from 'node:crypto'
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { FerruleError, messageOf } from '../../src/base/error.ts'
import { lazy, remember } from '../../src/base/lazy.ts'
import { inspect, operatorCall } from '../../src/cli/inspect.ts'
import type { Catalog } from '../../src/core/catalog.ts'
import type { Api } from '../../src/core/source.ts'
import type { CallContext } from '../../src/core/tool.ts'
import type { JsonObject } from '../../src/json/value.ts'
import type { OpenApiSource } from '../../src/sources/openapi/source.ts'
import type { OperationTool } from '../../src/sources/openapi/tool.ts'
import { portabilityFaults, schemaFaults } from '../../test/support/portability.ts'
import { sampleArguments } from './sample.ts'

export type Kind = 'crash' | 'skipped' | 'warning' | 'unportable' | 'uncompiled' | 'refused' | 'unsampled'

type Finding = [kind: Kind, message: string]

export interface Findings {
  operations: number
  tools: number
  largestSchema: number
  findings: Finding[]
}

const VARIANTS = 4
let client = new AjvJsonSchemaValidator()
/** What was found in each schema, by its digest: versions of one API repeat most of them. */
const verdicts = new Map<string, { faults: string[]; compileError?: string }>()

/**
 * Builds a request, which is never sent. Several variants are tried, since a value that the schema admits may still
 * have no place on the wire, like an empty path segment. A refusal counts if another validator takes the arguments.
 */
async function tryArguments(
  tool: OperationTool,
  withOptional: boolean,
  call: CallContext,
): Promise<Finding | undefined> {
  const { inputSchema } = tool.signature
  const referee = lazy(() =>
    new Ajv2020({ strict: false, validateFormats: false, allErrors: true }).compile(inputSchema),
  )
  let finding: Finding = ['unsampled', tool.name]
  for (let variant = 0; variant < VARIANTS; variant += 1) {
    const args = sampleArguments(inputSchema, withOptional, variant)
    if (!args) continue
    try {
      const prepared = await tool.prepare(args)
      prepared.preview(call)
      return undefined
    } catch (error) {
      if (!(error instanceof FerruleError)) return ['crash', `${tool.name}: ${(error as Error).stack}`]
      if (referee()(args)) finding = ['refused', `${tool.name}: ${error.message}`]
    }
  }
  return finding
}

async function examineCatalog(catalog: Catalog): Promise<Findings> {
  const { routes, diagnostics } = ((catalog.apis[0] as Api).source as OpenApiSource).description
  const result: Findings = { operations: routes.length, tools: 0, largestSchema: 0, findings: [] }

  function judge(schema: JsonObject, side: 'inputSchema' | 'outputSchema'): string[] {
    const text = JSON.stringify(schema)
    result.largestSchema = Math.max(result.largestSchema, text.length)
    const { faults, compileError } = remember(verdicts, side + hash('sha1', text), () => {
      const faults = schemaFaults(JSON.parse(text), side)
      // A validator keeps all that it has compiled, which for the largest documents is gigabytes.
      if (verdicts.size % 200 === 0) client = new AjvJsonSchemaValidator()
      try {
        client.getValidator(JSON.parse(text))
        return { faults }
      } catch (error) {
        return { faults, compileError: messageOf(error) }
      }
    })
    if (compileError) result.findings.push(['uncompiled', compileError])
    return faults
  }

  const tools = ([...catalog.tools.values()] as OperationTool[]).filter((tool) =>
    tool.unlessBroken(() => tool.definition()),
  )
  result.tools = tools.length
  const definitions = tools.map((tool) => tool.definition())
  for (const fault of portabilityFaults(definitions, judge)) result.findings.push(['unportable', fault])
  for (const tool of tools) {
    const found = await Promise.all(
      [false, true].map((withOptional) => tryArguments(tool, withOptional, operatorCall(catalog))),
    )
    const finding = found.find((one) => one && one[0] !== 'unsampled') ?? (found.every(Boolean) && found[0])
    if (finding) result.findings.push(finding)
  }
  for (const { severity, message } of diagnostics) {
    result.findings.push([severity === 'error' ? 'skipped' : 'warning', message])
  }
  return result
}

/** The document's own servers are overridden, though nothing is sent; a local document can refer to no URL. */
export async function examine(path: string): Promise<Findings> {
  const results: Findings[] = []
  await inspect(path, { baseUrl: 'http://127.0.0.1', discovery: 'list' }, async ({ servers }) => {
    for (const catalog of servers.values()) results.push(await examineCatalog(catalog))
  })
  return results[0] as Findings
}
