import * as z from 'zod'
import { MAX_NAME_LENGTH } from '../base/names.ts'
import { httpUrl, listenHost, origin, publicUrl, redisUrl } from './addresses.ts'
import { apiSchema } from './api.ts'
import { sharedCredentials } from './credentials.ts'
import { mcpSelectionKeys } from './mcp.ts'
import { approvalsSchema, approveWritesSchema, auditSchema, rulesSchema } from './rules.ts'
import { scriptLimitsSchema } from './scripts.ts'
import { signInSchema } from './sign-in.ts'
import { storeSchema } from './store.ts'
import { duration, flag, memoryTotal, name, parsed, port, rate, scopes, size, text, whole } from './values.ts'

const selection = z.strictObject({
  include: z
    .array(text)
    .min(1, 'An empty list would serve nothing. List some patterns, or remove the key.')
    .optional()
    .describe('The tools to serve, as patterns: a name, `tag:NAME` or `METHOD /path`, with globs. Default: all.'),
  exclude: z.array(text).default([]).describe('Patterns of tools to leave out. It wins over `include`.'),
  read_only: flag.default(false).describe('Leaves out every tool that is not read-only.'),
  ...mcpSelectionKeys,
  prefix: z
    .string()
    .regex(/^[\w-]{1,32}$/, 'A prefix has up to 32 letters, digits, "_" and "-".')
    .optional()
    .describe("Put in front of the name of each of this API's tools. Patterns match the names without it."),
})

const tool = z.strictObject({
  name: z
    .string()
    .regex(/^[\w-]+$/, 'A tool name has only letters, digits, "_" and "-".')
    .max(MAX_NAME_LENGTH)
    .optional()
    .describe('A new name; the old one is gone.'),
  description: text.optional().describe("What agents are told about the tool. Default: its API's text."),
  read_only: flag
    .optional()
    .describe(
      'Whether the tool changes nothing. Default: true for GET, HEAD, OPTIONS and QUERY, or by `readOnlyHint`.',
    ),
  scopes: scopes.optional().describe('A caller needs all of these scopes.'),
  rate_limit: rate.optional().describe('How often each caller may call this tool.'),
  output_schema: z
    .enum(['auto', 'strict', 'off'])
    .optional()
    .describe("What its output schema promises. Default: the API's setting."),
  select: text
    .optional()
    .describe("A JMESPath expression that picks from each answer's data. An error keeps only its message."),
  keywords: z.array(text).optional().describe('More words and phrases by which search finds the tool.'),
  pinned: flag.optional().describe('Lists the tool beside the search tools.'),
})

export const serverSchema = z.strictObject({
  apis: z
    .record(z.string(), selection)
    .optional()
    .describe("The APIs whose tools it serves. Default: the API of the server's own name."),
  tools: z.record(z.string(), tool).default({}).describe('Settings of single tools, by their names before renaming.'),
  rules: rulesSchema,
  approve_writes: approveWritesSchema,
  discovery: z
    .enum(['auto', 'list', 'search'])
    .default('auto')
    .describe('Whether tools are listed or searched for. `auto` goes by their number and size.'),
  instructions: text.optional().describe('What agents are told about the server. Default: from its APIs.'),
  max_result_size: whole(1000)
    .optional()
    .describe('A result of more characters is shortened. Default: 40000 in search mode and for scripts, else none.'),
  code: z
    .enum(['read', 'write'])
    .optional()
    .describe('Adds `run_code`, whose scripts may call the read-only tools, or all.'),
  public: flag.default(false).describe('Admits callers with no credentials.'),
})

const subscriptions = z
  .record(
    z.string(),
    z.strictObject({
      scopes: scopes.optional().describe('The scopes that are granted. A token that states its own has those in both.'),
      read_only: flag.default(false).describe('Permits only the tools that are read-only.'),
      rate_limit: rate
        .optional()
        .describe('How often it may call, over all its keys and clients. Each person counts apart.'),
    }),
  )
  .default({})
  .describe('The servers that it may use.')

const keyDigest = parsed('"sha256:" and the hex digest of the key, as "ferrule key" prints it', (written) =>
  /^sha256:([\da-f]{64})$/.exec(written.toLowerCase())?.at(1),
)

const consumer = z.strictObject({
  keys: z
    .array(keyDigest)
    .default([])
    .describe('Hashes of its keys, as `ferrule key` prints them: `sha256:` and a hex digest.'),
  client_ids: z.array(text).default([]).describe('OAuth clients that count as this consumer.'),
  groups: z.array(text).default([]).describe('People in any of these groups count as this consumer.'),
  people: z.array(text).default([]).describe('Subjects, or verified email addresses, that count as this consumer.'),
  credentials: z
    .record(z.string(), sharedCredentials)
    .optional()
    .describe("By API: backend credentials that replace the API's own."),
  subscriptions,
})

const oauth = z
  .strictObject({
    issuer: httpUrl.describe("The issuer's URL, exactly as its tokens state it."),
    audience: z
      .union([text, z.array(text).min(1, 'List an audience, or remove the key.')], 'Expected text or a list.')
      .optional()
      .describe("One audience or a list. A token must have one of them. Default: each server's own URL."),
    audience_claim: text.default('aud').describe('The claim that holds the audience, such as client_id for Cognito.'),
    scope_prefix: text
      .pipe(scopes.element)
      .optional()
      .describe("What the issuer wants before a scope's name, such as api://APP/."),
    groups_claim: text.default('groups').describe("The claim that lists a person's groups."),
    jwks_uri: httpUrl.optional().describe("Where the issuer's keys are. Default: from its metadata."),
    subscriptions: subscriptions.describe("The servers that a valid token may use if it is no consumer's."),
  })
  .refine(({ audience, audience_claim }) => audience !== undefined || audience_claim === 'aud', {
    path: ['audience_claim'],
    message: 'Set "audience" to what this claim must hold.',
  })

const limits = z.strictObject({
  max_request_size: size.prefault('4MiB').describe('The largest MCP message.'),
  max_total_request_size: memoryTotal(1 / 8, 512 * 2 ** 20).describe(
    'Memory for large messages in progress and their requests. Default: 1/8 of the heap, up to 512MiB.',
  ),
  max_unread_size: memoryTotal(1 / 4, 256 * 2 ** 20).describe(
    'Memory for large replies that clients have yet to read. Default: 1/4 of the heap, up to 256MiB.',
  ),
  max_kept_size: memoryTotal(1 / 16, 128 * 2 ** 20).describe(
    'Memory for results that are kept for `read_result`. Default: 1/16 of the heap, up to 128MiB.',
  ),
  max_json_depth: whole(8, 1000).default(128).describe("The deepest nesting in a message or a backend's answer."),
  max_document_size: size.prefault('128MiB').describe('The largest document, with all its files.'),
  max_streams: whole(0).default(1024).describe('The most open streams of list changes.'),
  max_connections: whole(1).default(10_000).describe('The most open connections from clients.'),
  request_timeout: duration
    .prefault('30s')
    .describe('How long a client may take to send a request, or stop reading a large reply.'),
  scripts: scriptLimitsSchema.prefault({}).describe('Limits on the scripts of `run_code`.'),
})

/** The one definition of the config file: its validation, its defaults, its type and its JSON Schema. */
export const configSchema = z.strictObject({
  $schema: z.string().optional().describe('For editors; ignored.'),
  listen: z
    .strictObject({
      host: listenHost
        .default('127.0.0.1')
        .describe('The address to listen on. Beyond loopback, each server needs access control or `public: true`.'),
      port: port.default(8080).describe('The port to listen on. 0 takes a free one.'),
      public_url: publicUrl
        .optional()
        .describe('Where clients reach the gateway, if behind a proxy. OAuth audiences are made from it.'),
      allowed_origins: z.array(origin).default([]).describe('Origins of web pages that may call the gateway.'),
    })
    .prefault({})
    .describe('Where clients reach the gateway.'),
  admin: z
    .strictObject({
      host: listenHost.default('127.0.0.1').describe('The address to listen on. There is no TLS.'),
      port: port.default(8081).describe('The port to listen on. 0 takes a free one.'),
      console: flag.default(true).describe('Serves the console. With `false`, only metrics are served.'),
      metrics_token: text
        .optional()
        .describe('A bearer token for /metrics. Without one, only this machine may read them.'),
    })
    .optional()
    .describe('A second listener, for the console and metrics. It is off by default; `admin: {}` turns it on.'),
  log_level: z
    .enum(['info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('How much is logged. Calls are logged at `info`.'),
  redis: redisUrl
    .optional()
    .describe('A `redis://` or `rediss://` URL. Replicas share rate limits, approvals and the store through it.'),
  store: storeSchema.optional().describe('Keeps sign-ins, personal credentials and approvals.'),
  audit: auditSchema,
  approvals: approvalsSchema,
  limits: limits.prefault({}).describe('Limits of the whole gateway. Each API has its own too.'),
  apis: z
    .record(name, apiSchema)
    .refine((apis) => Object.keys(apis).length > 0, 'Name at least one API.')
    .describe('Where tools come from. Each has `openapi`, `mcp` or `wildcard`.'),
  servers: z
    .record(name, serverSchema)
    .optional()
    .describe('What clients connect to, at `/<name>/mcp`. Default: each API is a server of the same name.'),
  consumers: z.record(z.string(), consumer).optional().describe('The teams and programs that may call.'),
  sign_in: signInSchema.optional().describe("Lets people sign in, through the company's identity provider."),
  oauth: oauth.optional().describe("Admits callers who have an issuer's JWT access tokens."),
})
