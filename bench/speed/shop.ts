import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { gzipSync } from 'node:zlib'
import {
  ORDER_SCHEMA,
  objectSchema,
  order,
  PAGE_SCHEMA,
  page,
  printBody,
  printExact,
  ROWS_SCHEMA,
  rows,
} from './payloads.ts'
import { type Check, embedded, enveloped, structured } from './results.ts'

/** More than there are connections, so that calls in flight together expect different replies. */
export const VARIANTS = 40
const JSON_TYPE = 'application/json'

/** One tool call, from the arguments, by way of the backend, to the result. */
export interface Call {
  tool: string
  arguments: object
  /** The method and target that the backend should see. */
  route: string
  /** Whether the backend got the right body. */
  accepts?: (body: Buffer) => boolean
  headers?: Record<string, string>
  body: Buffer
  check: Check
}

interface Operation {
  /** The schemas of the request's body and of the reply, by media type. */
  takes?: Record<string, object>
  gives: Record<string, object>
  variant(index: number): Omit<Call, 'tool' | 'arguments' | 'route'> & { requestBody?: object }
}

function reply(value: unknown, index: number, indent?: number): Pick<Call, 'body' | 'check'> {
  return { body: printBody(value, index, indent), check: structured(value) }
}

function file(index: number): Buffer {
  return createHash('shake128', { outputLength: 100_000 }).update(`${index}`).digest()
}

const givesOrder = { [JSON_TYPE]: ORDER_SCHEMA }
const givesPage = { [JSON_TYPE]: PAGE_SCHEMA }
const text = { type: 'string' }
const binary = { type: 'string', format: 'binary' }

const OPERATIONS = {
  order: { gives: givesOrder, variant: (n) => reply(order(n), n) },
  page: { gives: givesPage, variant: (n) => reply(page(n), n) },
  untyped: {
    gives: { [JSON_TYPE]: { type: 'object' } },
    variant: (n) => ({ body: printBody(page(n), n), check: enveloped(page(n)) }),
  },
  pretty: { gives: givesPage, variant: (n) => reply(page(n), n, 2) },
  zipped: {
    gives: givesPage,
    variant: (n) => ({
      headers: { 'content-encoding': 'gzip' },
      body: gzipSync(printBody(page(n), n)),
      check: structured(page(n)),
    }),
  },
  rows: { gives: { [JSON_TYPE]: ROWS_SCHEMA }, variant: (n) => reply(rows(n), 0) },
  nullpage: { gives: givesPage, variant: (n) => reply(page(n, { coupon: null }), n) },
  invoice: {
    gives: { 'application/pdf': binary },
    variant: (n) => ({ headers: { 'content-type': 'application/pdf' }, body: file(n), check: embedded(file(n)) }),
  },
  bulk: {
    takes: givesPage,
    gives: givesOrder,
    variant(n) {
      const sent = Buffer.from(printExact(page(n)))
      return { ...reply(order(n), n), requestBody: page(n), accepts: (body) => body.equals(sent) }
    },
  },
  form: {
    takes: { 'application/x-www-form-urlencoded': objectSchema({ status: text, url: text, note: text }) },
    gives: givesOrder,
    variant(n) {
      const { status, url, note } = order(n)
      const requestBody = { status, url, note }
      const accepts = (body: Buffer): boolean =>
        isDeepStrictEqual(Object.fromEntries(new URLSearchParams(`${body}`)), requestBody)
      return { ...reply(order(n), n), requestBody, accepts }
    },
  },
  attach: {
    takes: { 'multipart/form-data': objectSchema({ title: text, file: binary }) },
    gives: givesOrder,
    variant(n) {
      const bytes = file(n)
      const part = { data: bytes.toString('base64'), filename: `scan-${n}.pdf`, contentType: 'application/pdf' }
      return { ...reply(order(n), n), requestBody: { title: 'Scan', file: part }, accepts: (b) => b.includes(bytes) }
    },
  },
} satisfies Record<string, Operation>

export type ToolName = keyof typeof OPERATIONS

export function callsOf(tool: ToolName): Call[] {
  const { takes, variant }: Operation = OPERATIONS[tool]
  return Array.from({ length: VARIANTS }, (_, id) => {
    const { requestBody, ...call } = variant(id)
    const route = `${takes ? 'POST' : 'GET'} /${tool}/${id}?locale=en`
    return { ...call, tool, route, arguments: { id, locale: 'en', requestBody } }
  })
}

function contentOf(schemas: Record<string, object>): object {
  return Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema }]))
}

function pathItem(name: string, { takes, gives }: Operation): object {
  const operation = {
    operationId: name,
    summary: `The shop's ${name} operation`,
    parameters: [
      { name: 'id', in: 'path', required: true, schema: { type: 'integer' } },
      { name: 'locale', in: 'query', schema: text },
    ],
    requestBody: takes && { required: true, content: contentOf(takes) },
    responses: { 200: { description: 'Done', content: contentOf(gives) } },
  }
  return { [takes ? 'post' : 'get']: operation }
}

export const SHOP_DOCUMENT = {
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  paths: Object.fromEntries(Object.entries(OPERATIONS).map(([name, each]) => [`/${name}/{id}`, pathItem(name, each)])),
}
