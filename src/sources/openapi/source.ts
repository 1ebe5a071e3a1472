import type { Dispatcher } from 'undici'
import type { ErrorAt } from '../../base/error.ts'
import { isReadMethod, type ReceivedHeaders } from '../../base/http.ts'
import { remember } from '../../base/lazy.ts'
import type { ApiConfig } from '../../config/config.ts'
import type { ApiTool, Source, SourceTool, ToolOptions } from '../../core/source.ts'
import { headersIn } from '../../core/template.ts'
import type { PersonalCredential } from '../../credentials/personal.ts'
import { Backend } from './backend/backend.ts'
import { Digests } from './digest.ts'
import type { Description } from './document/description.ts'
import type { Operation } from './document/operation.ts'
import { nameOperations, preferredName } from './naming.ts'
import { Schemas } from './schema/schemas.ts'
import { OperationTool } from './tool.ts'
import { loadWarnings } from './warnings.ts'

export interface NamedOperation extends SourceTool {
  readonly route: Operation
}

interface OpenApiOptions {
  config: ApiConfig
  description: Description
  dispatcher: () => Dispatcher
  maxJsonDepth: number
  errorAt: ErrorAt
}

/** Converted schemas outlive an edit of the API's settings. */
const schemasOf = new WeakMap<Description, Schemas>()

/** A REST API, as one reading of its OpenAPI document describes it. */
export class OpenApiSource implements Source {
  readonly title: string
  readonly about: string
  readonly tools: readonly NamedOperation[]
  readonly callerHeaders: readonly string[]
  readonly config: ApiConfig
  readonly description: Description
  readonly schemas: Schemas
  readonly backend: Backend
  readonly maxJsonDepth: number

  constructor({ config, description, dispatcher, maxJsonDepth, errorAt }: OpenApiOptions) {
    this.title = description.title
    this.about = description.about
    const digests = new Digests(description)
    this.tools = Array.from(nameOperations(description.operations), ([operation, name]) => ({
      name,
      sharedName: name === operation.id || name === preferredName(operation) ? undefined : preferredName(operation),
      id: operation.id,
      route: operation,
      tags: operation.tags,
      isReadOnly: isReadMethod(operation.method),
      digest: () => digests.of(operation),
    }))
    this.callerHeaders = [config.base_url ?? [], ...Object.values(config.headers)].flatMap(headersIn)
    this.config = config
    this.description = description
    this.schemas = remember(schemasOf, description, () => new Schemas(description))
    this.backend = new Backend(config, description, dispatcher, errorAt)
    this.maxJsonDepth = maxJsonDepth
  }

  get personalCredentials(): readonly PersonalCredential[] {
    return this.backend.personalCredentials
  }

  createTool(tool: NamedOperation, options: ToolOptions): ApiTool {
    return new OperationTool(this, tool, options)
  }

  checkCaller(headers: ReceivedHeaders): void {
    this.backend.checkCaller(headers)
  }

  assertCanSend(tools: readonly NamedOperation[]): void {
    this.backend.assertCanSend(tools.map(({ route }) => route))
  }

  mask(text: string, tokens: readonly string[]): string {
    return this.backend.masker.text(text, tokens)
  }

  warnings(): string[] {
    return loadWarnings(this)
  }

  /** It holds nothing open: its connections belong to a pool that outlives it. */
  async close(): Promise<void> {}
}
