// The settings of an API that is another MCP server.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import * as z from 'zod'
import type { ErrorAt } from '../base/error.ts'
import { isListed } from '../http-client/allowed-hosts.ts'
import { httpUrl } from './addresses.ts'
import type { ApiConfig } from './config.ts'
import { duration, flag, scalar, text, whole } from './values.ts'

const command = z.strictObject({
  command: text.describe('A program that speaks MCP on stdio. It is run without a shell.'),
  args: z.array(scalar).default([]).describe('Its arguments.'),
  env: z.record(z.string(), scalar).default({}).describe('Added to a minimal environment: PATH, HOME and the like.'),
  cwd: text.default('.').describe('Where it runs, relative to this file.'),
})

export const mcpKeys = {
  mcp: z
    .union([httpUrl, command], 'Expected an http or https URL, or { command, args, env }.')
    .optional()
    .describe('In place of a document: the URL of an MCP server, or the command that starts one.'),
  sessions: z
    .strictObject({
      shared: flag
        .default(false)
        .describe("Whether all callers use one session or process, and see each other's state."),
      max: whole(1).optional().describe('The most callers with a session. Default: 32 for a command, 1024 for a URL.'),
      idle: duration
        .optional()
        .describe("When a caller's unused session ends. Default: 10m, but never for a sole user's."),
    })
    .optional()
    .describe('The sessions or processes of an MCP server.'),
}

export const mcpSelectionKeys = {
  resources: flag
    .optional()
    .describe("Whether an MCP server's resources are served. Default: unless it is restricted."),
  prompts: flag.optional().describe("Whether an MCP server's prompts are served. Default: unless it is restricted."),
}

export type McpConfig = ApiConfig & { mcp: NonNullable<ApiConfig['mcp']> }

/** A tool of an MCP server may well run for minutes, where a REST call seldom does. */
const DEFAULT_TIMEOUT_MS = 300_000

const REST_KEYS = 'openapi wildcard overlays document_headers base_url unchecked_calls empty_body'.split(' ')
const URL_KEYS = ['headers', 'credentials', 'tls', 'allowed_hosts']

type Settings = Pick<ApiConfig, 'mcp' | 'timeout' | 'allowed_hosts'>

/** Checks an MCP source's settings against the keys that were `written`, and fills in what depends on them. */
export function withMcpDefaults<Api extends Settings>(
  api: Api,
  written: object,
  folder: string,
  errorAt: ErrorAt,
): Api {
  const { mcp, allowed_hosts } = api
  const refuse = (keys: string[], message: string): void => {
    const key = keys.find((one) => one in written)
    if (key) throw errorAt([key], message)
  }
  if (mcp === undefined) {
    refuse(['sessions'], 'This is a setting of an MCP server, and needs "mcp".')
    return api
  }
  refuse(REST_KEYS, 'This is a setting of a REST API, so it cannot stand beside "mcp".')
  const timeout = 'timeout' in written ? api.timeout : DEFAULT_TIMEOUT_MS
  if (typeof mcp !== 'string') {
    refuse(URL_KEYS, 'This is a setting of an MCP server at a URL. Give a command what it needs in its "env".')
    const cwd = resolve(folder, mcp.cwd)
    if (!existsSync(cwd)) throw errorAt(['mcp', 'cwd'], 'There is no such folder.')
    if (/^[\w.-]+\s/.test(mcp.command))
      throw errorAt(['mcp', 'command'], 'This is the program alone. Put the rest in "args".')
    return { ...api, timeout, mcp: { ...mcp, cwd } }
  }
  if (allowed_hosts && !isListed(allowed_hosts, new URL(mcp)))
    throw errorAt(['mcp'], 'Its host is not in allowed_hosts.')
  return { ...api, timeout }
}
