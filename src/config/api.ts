import * as z from 'zod'
import { messageOf } from '../base/error.ts'
import { CONNECTION_HEADERS, isHeaderValue, isToken } from '../base/http.ts'
import { sampleUrl, type Template, urlPartAfter } from '../core/template.ts'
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
    openapi: text
      .optional()
      .describe('The document: a path, or a URL. User info in a URL is sent as basic authentication.'),
    ...mcpKeys,
    overlays: z.array(text).default([]).describe('OpenAPI Overlay documents, applied in order.'),
    refresh: duration.prefault('5m').describe('How often a URL is checked again. Files are watched.'),
    document_headers: headers(text.refine(isHeaderValue, UNSENDABLE))
      .prefault({})
      .describe('Headers for fetching the document. Default: the fixed `headers`, if `base_url` has its origin.'),
    base_url: baseUrl.optional().describe("Where requests go, in place of all the document's servers."),
    allowed_hosts: z
      .array(hostPattern)
      .min(1, 'An empty list would allow nothing. List the hosts, or remove the key.')
      .optional()
      .describe('The only hosts that requests may go to, such as `*.example.com`. Default: any.'),
    headers: headers(headerTemplate).prefault({}).describe('Sent with every request, and not offered as arguments.'),
    credentials: credentials
      .default({})
      .describe(
        'By the name of a security scheme, or as `header:Name`. Each is text (a key, a token or `user:password`), or has these keys.',
      ),
    tls: z
      .strictObject({
        ca: text.optional().describe('A PEM file with a private CA, trusted beside the public ones.'),
        cert: text.optional().describe('A PEM file with a client certificate.'),
        key: text.optional().describe("A PEM file with that certificate's unencrypted key."),
      })
      .refine(({ cert, key }) => (cert === undefined) === (key === undefined), 'Give both cert and key, or neither.')
      .optional()
      .describe('Certificates for the backend, the document and the token endpoint.'),
    timeout: duration
      .prefault('30s')
      .describe('How long a call may take, to its last byte. An MCP server has 5m, which progress restarts.'),
    max_response_size: size.prefault('10MiB').describe('The largest answer, after decoding.'),
    max_total_response_size: memoryTotal(1 / 4, 256 * 2 ** 20).describe(
      'Memory for large answers being received. Default: 1/4 of the heap, up to 256MiB.',
    ),
    max_calls_in_flight: whole(1)
      .default(512)
      .describe('The most calls that wait for the backend. More are refused at once.'),
    max_origins: whole(1).default(256).describe('The most hosts with open connections.'),
    wildcard: flag.default(false).describe('In place of a document: one tool for each HTTP method, at any path.'),
    unchecked_calls: z
      .enum(['allow', 'deny'])
      .optional()
      .describe('Whether `_unchecked` calls may differ from the document. Default: `allow` if nothing is restricted.'),
    empty_body: z
      .enum(['none', 'json'])
      .default('none')
      .describe('With `json`, a POST, PUT or PATCH that declares no body sends `{}`.'),
    output_schema: z
      .enum(['auto', 'strict', 'off'])
      .default('auto')
      .describe('What output schemas state: shape alone, also what is required, or nothing.'),
  })
  .meta({ anyOf: [{ required: ['openapi'] }, { required: ['mcp'] }, { required: ['wildcard', 'base_url'] }] })
