import type { ApiConfig } from '../config/config.ts'
import type { Loader, LoaderContext } from '../core/loader.ts'
import type { Pools } from '../http-client/pools.ts'
import { OpenApiLoader } from '../sources/openapi/loader.ts'
import { Documents } from '../sources/openapi/loading/documents.ts'

export type CreateLoader = (config: ApiConfig, context: LoaderContext) => Promise<Loader>

/** The one place that knows the kinds of source. */
export function loaderFactory(pools: Pools, isServing: () => boolean): CreateLoader {
  const documents = new Documents(pools, isServing)
  return async (config, context) => {
    const { mcp } = config
    if (mcp === undefined) return new OpenApiLoader(config, context, documents)
    const { McpLoader } = await import('../sources/mcp/loader.ts')
    return new McpLoader({ ...config, mcp }, context)
  }
}
