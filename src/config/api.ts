import * as z from 'zod'
import { messageOf } from '../base/error.ts'
import { CONNECTION_HEADERS, isHeaderValue, isToken } from '../base/http.ts'
import { sampleUrl, type Template, urlPartAfter } from '../base/template.ts'
import { hostPattern, parseHttpUrl } from './addresses.ts'
import { credentials } from './credentials.ts'
import { mcpKeys } from './mcp.ts'
import { duration, flag, memoryTotal, scalar, size, text, whole } from './values.ts'
import { parseTemplate } from './variables.ts'

type Scalar = z.input<typeof scalar>

/** `faultOf` says what is wrong with a template, if anything. */
function template(faultOf: (template: Template) => string | undefined): z.ZodType<Template, Scalar> {
  return scalar.transform((written, context) => {
    try {
      const parts = parseTemplate(written.trim())
      const fault = faultOf(parts)
      if (fault === undefined) return parts
      context.addIssue(fault)
    } catch (error) {
      context.addIssue(messageOf(error))
    }
    return z.NEVER
  })
}

const baseUrl = template((parts) => {
  if (parts.some((part) => typeof part === 'object' && 'caller' in part))
    return '${caller.*} can be used only in headers.'
  if (parts.some((part, index) => typeof part !== 'string' && !urlPartAfter(parts.slice(0, index)))) {
    return "A caller's header can be the whole URL, or part of its host, port or path."
  }
  if (parts.some((part) => typeof part === 'string' && /\{[\w-]+\}/.test(part))) {
    return 'Put the value in place of {name}. A variable here is ${env.NAME} or ${http_header_name}.'
  }
  if (!parseHttpUrl(sampleUrl(parts))) return 'Expected an http or https URL without user info.'
  return undefined
})

const UNSENDABLE = 'A header cannot carry a line break, or a character outside Latin-1.'

function headers<Value>(value: z.ZodType<Value, Scalar>): z.ZodType<Record<string, Value>, Record<string, Scalar>> {
  const name = z
    .string()
    .refine(isToken, 'This is not a header name.')
    .refine((written) => !CONNECTION_HEADERS.has(written.toLowerCase()), 'The HTTP client sets this header itself.')
  return z.record(name, value).transform((given, context) => {
    const lowered = Object.fromEntries(Object.entries(given).map(([key, one]) => [key.toLowerCase(), one]))
    if (Object.keys(lowered).length < Object.keys(given).length) context.addIssue('A header is given twice.')
    return lowered
  })
}

const headerTemplate = template((parts) =>
  parts.every((part) => typeof part !== 'string' || isHeaderValue(part)) ? undefined : UNSENDABLE,
)

export const apiSchema = z
  .strictObject({
    openapi: text.optional().describe('The document: a URL, or a path relative to this file.'),
    ...mcpKeys,
    overlays: z.array(text).default([]).describe('OpenAPI Overlay documents, applied in order.'),
    refresh: duration.prefault('5m').describe('How often a URL is checked again. Files are watched.'),
    document_headers: headers(text.refine(isHeaderValue, UNSENDABLE))
      .prefault({})
      .describe(
        'Sent when the document is fetched, to its origin alone. Default: the fixed headers, if base_url is there.',
      ),
    base_url: baseUrl.optional().describe("Where requests go. Default: the document's servers."),
    allowed_hosts: z
      .array(hostPattern)
      .min(1, 'An empty list would allow nothing. List the hosts, or remove the key.')
      .optional()
      .describe('The only hosts that requests may go to.'),
    headers: headers(headerTemplate).prefault({}).describe('Sent with every request.'),
    credentials: credentials.default({}).describe("By the document's security scheme names, or as `header:Name`."),
    tls: z
      .strictObject({ ca: text.optional(), cert: text.optional(), key: text.optional() })
      .refine(({ cert, key }) => (cert === undefined) === (key === undefined), 'Give both cert and key, or neither.')
      .optional()
      .describe('Paths of PEM files: a private CA, and a client certificate with its key.'),
    timeout: duration
      .prefault('30s')
      .describe("From a call's start to the last byte of its answer. For an MCP server: 5m, begun anew by progress."),
    max_response_size: size.prefault('10MiB').describe('After decoding.'),
    max_total_response_size: memoryTotal(1 / 4, 256 * 2 ** 20).describe(
      'Of all large answers being received at once. Default: 1/4 of the heap, up to 256MiB.',
    ),
    max_calls_in_flight: whole(1).default(512).describe('Further calls get 503 at once.'),
    max_origins: whole(1).default(256).describe('The most hosts with open connections.'),
    wildcard: flag.default(false).describe('In place of a document: one tool for each HTTP method, at any path.'),
    unchecked_calls: z
      .enum(['allow', 'deny'])
      .optional()
      .describe(
        'Whether a call with _unchecked may differ from the document. Default: allow if nothing is restricted.',
      ),
    empty_body: z
      .enum(['none', 'json'])
      .default('none')
      .describe('What a POST, PUT or PATCH with no declared body sends.'),
    output_schema: z
      .enum(['auto', 'strict', 'off'])
      .default('auto')
      .describe('What output schemas state: shape alone, also what is required, or nothing.'),
  })
  .meta({ anyOf: [{ required: ['openapi'] }, { required: ['mcp'] }, { required: ['wildcard', 'base_url'] }] })
