import { forEachPaced } from '../base/pace.ts'
import type { RuleConfig } from '../config/rules.ts'
import { Catalog } from '../core/catalog.ts'
import type { Provider } from '../core/features.ts'
import { type Selection, type SelectionOptions, selectTools } from '../core/selection.ts'
import type { Api, ApiTool } from '../core/source.ts'
import { toWire } from '../json/wire.ts'
import { callTools } from './call-tools.ts'
import { describeTool } from './describe-tool.ts'
import { instructionsFor } from './instructions.ts'
import { runShortened } from './kept-results.ts'
import { personalCatalogs } from './personal-catalogs.ts'
import { readResultTool } from './read-result.ts'
import { runCodeTool } from './run-code.ts'
import { searchTool } from './search-tool.ts'
import type { BuiltinLimits } from './tool.ts'

/** The part of a server's config that decides its catalog. */
interface CatalogConfig extends Selection {
  rules: readonly RuleConfig[]
  approve_writes: boolean
  discovery: 'auto' | 'list' | 'search'
  instructions?: string
  max_result_size?: number
  code?: 'read' | 'write'
  public: boolean
  mcpSources?: number
}

const DEFAULT_RESULT_SIZE = 40_000
const MOST_LISTED = { tools: 100, bytes: 200_000 }

async function isTooLargeToList(tools: ReadonlyMap<string, ApiTool>): Promise<boolean> {
  if (tools.size > MOST_LISTED.tools) return true
  let bytes = 0
  await forEachPaced(tools.values(), (tool) => {
    if (bytes > MOST_LISTED.bytes) return
    bytes += tool.unlessBroken(() => toWire([tool.description, tool.inputSchema]).length) ?? 0
  })
  return bytes > MOST_LISTED.bytes
}

/** Resources and prompts would get round a restriction on the tools, so they are then off unless the config says so. */
function providersOf(config: CatalogConfig, apis: readonly Api[], tools: ReadonlyMap<string, ApiTool>): Provider[] {
  return apis.flatMap((api) => {
    const { name, source } = api
    const selection = config.apis[name]
    if (!source.features || !selection) return []
    const isRestricted =
      selection.include !== undefined ||
      selection.exclude.length > 0 ||
      [...tools.values()].some(
        (tool) => tool.api === api && (tool.scopes.length > 0 || tool.isRuled || tool.settings.select),
      )
    const { prefix = '', resources = !isRestricted, prompts = !isRestricted } = selection
    const { features } = source
    // Without the caller's own tools, their restrictions are not known.
    const capabilities = source.isPlaceholder ? {} : features.capabilities
    return {
      name,
      api,
      features,
      prefix,
      isRestricted,
      resources: resources && 'resources' in capabilities,
      prompts: prompts && 'prompts' in capabilities,
    }
  })
}

/** A server's catalog: the tools that its config selects, and those of the gateway's own that they need. */
export async function buildCatalog(
  config: CatalogConfig,
  apis: readonly Api[],
  limits: BuiltinLimits,
  selectionOptions: SelectionOptions,
): Promise<Catalog> {
  const hasRules = config.rules.length > 0 || config.approve_writes
  const rules = hasRules
    ? await (await import('../rules/rule-set.ts')).compileRules(config, selectionOptions)
    : undefined
  const { tools, unmatched } = await selectTools(config, apis, { ...selectionOptions, rules })
  const isSearched = config.discovery === 'auto' ? await isTooLargeToList(tools) : config.discovery === 'search'
  const { code, max_result_size: maxResultSize = DEFAULT_RESULT_SIZE } = config
  const options = {
    tools,
    maxResultSize,
    isPublic: config.public,
    isSearched,
    rulesText: JSON.stringify(config.rules),
    limits,
  }
  const shortens = isSearched || config.max_result_size !== undefined
  const builtins = [
    ...(isSearched ? [searchTool(options)] : []),
    ...(isSearched || code ? [describeTool(options)] : []),
    ...(isSearched ? callTools(options) : []),
    ...(code ? [runCodeTool(code, options)] : []),
    ...(shortens || code ? [readResultTool(options)] : []),
  ]
  const shortened: Catalog['runShortened'] = shortens
    ? (tool, args, call) => runShortened(tool, args, call, options, { isDirect: true })
    : undefined
  const providers = providersOf(config, apis, tools)
  const { errorAt } = selectionOptions
  const isPersonal = apis.some(({ source }) => source.forCaller)
  const instructions = config.instructions ?? instructionsFor(apis, providers, builtins)
  const forCaller = isPersonal
    ? personalCatalogs(apis, (own) =>
        buildCatalog(config, own, limits, { errorAt, served: tools, isLenient: true, isForCaller: true }),
      )
    : undefined
  const awaitsMcpSource = providers.length < (config.mcpSources ?? 0)
  return new Catalog({
    apis,
    tools,
    unmatched,
    builtins,
    isSearched,
    instructions,
    providers,
    awaitsMcpSource,
    forCaller,
    runShortened: shortened,
  })
}
