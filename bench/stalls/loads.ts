// What one greedy caller sends, each within the default limits.

const MEGABYTES_4 = 4_000_000

const text = { type: 'string' }
const fieldsOf = (count: number, prefix = 'p'): Record<string, object> =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}${at}`, text]))

function post(operationId: string, items: object): object {
  const content = { 'application/json': { schema: { type: 'array', items } } }
  return { post: { operationId, requestBody: { content }, responses: {} } }
}

function get(operationId: string, summary = operationId): object {
  return { get: { operationId, summary, description: summary.repeat(20), responses: {} } }
}

const variant = (_: unknown, at: number): object => ({
  type: 'object',
  properties: fieldsOf(1, `v${at}_`),
  required: [`v${at}_0`],
})

export const DOCUMENT = {
  openapi: '3.0.3',
  info: { title: 'Stalls', version: '1' },
  paths: {
    '/small': get('small'),
    '/rows': get('rows'),
    '/slow': { ...get('slow'), ...post('slow_write', {}) },
    '/records': post('records', { type: 'object', properties: fieldsOf(500), required: Object.keys(fieldsOf(10)) }),
    '/variants': post('variants', { anyOf: Array.from({ length: 100 }, variant) }),
    '/numbers': post('numbers', { type: 'number' }),
    ...Object.fromEntries(
      Array.from({ length: 1000 }, (_, at) => [`/things${at}`, get(`list${at}`, `List the things of user ${at}. `)]),
    ),
  },
}

/** About 0.9 MB. */
export const ROWS = Buffer.from(
  JSON.stringify(Array.from({ length: 25_000 }, (_, id) => ({ id, name: `row ${(id * 7919) % 25_000} of all` }))),
)

function rpc(method: string, params: string, id = 1): string {
  return `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}`
}

export function call(name: string, args = '{}', id = 1): string {
  return rpc('tools/call', `{"name":"${name}","arguments":${args}}`, id)
}

const times = (count: number, make: (id: number) => string): string[] =>
  Array.from({ length: count }, (_, id) => make(id))
const batch = (make: (id: number) => string): string[] => [`[${times(100, make).join()}]`]
const listOf = (item: string): string =>
  `{"requestBody":[${`${item},`.repeat(MEGABYTES_4 / (item.length + 1) - 1)}${item}]}`

const heavySelect = (id: number): string =>
  call('call_read_tool', `{"name":"rows","select":"sort_by(sort_by(@, &name), &id)[?contains(name, '${id}')].id"}`, id)

const script = (code: string, id = 1): string => call('run_code', JSON.stringify({ code }), id)

/** By the server that each is sent to. */
export const LOADS: [label: string, server: 'listed' | 'searched', bodies: () => string[]][] = [
  ['A batch of 100 heavy selects', 'searched', () => batch(heavySelect)],
  ['The same as 100 requests', 'searched', () => times(100, heavySelect)],
  ['A batch of 100 reads of 0.9 MB', 'listed', () => batch((id) => call('rows', '{}', id))],
  [
    'A batch of 100 searches',
    'searched',
    () => batch((id) => call('search_tools', '{"query":"list user things"}', id)),
  ],
  ['A batch of 100 lists', 'listed', () => batch((id) => rpc('tools/list', '{}', id))],
  ['4 MB against a 100-way anyOf', 'listed', () => [call('variants', listOf('{"v99_0":"x"}'))]],
  ['4 MB of {} for 500-field records', 'listed', () => [call('records', listOf('{}'))]],
  ['4 MB of long numbers', 'listed', () => [call('numbers', listOf('12345678901234567891'))]],
  ['16 calls of 4 MB to a slow backend', 'listed', () => Array(16).fill(call('slow_write', listOf('{}')))],
  ['512 calls to a slow backend', 'listed', () => times(512, (id) => call('slow', '{}', id))],
  ['100 scripts that loop forever', 'searched', () => times(100, (id) => script('for (;;) {}', id))],
  [
    '100 scripts that allocate 1 GB',
    'searched',
    () => times(100, (id) => script('Array.from({ length: 100 }, () => new Uint8Array(1e7).fill(1))', id)),
  ],
  ['A script of 10,000 calls', 'searched', () => [script('for (let n = 0; n < 1e4; n++) await tools.small()')]],
  [
    '6 scripts of 20 reads of 0.9 MB',
    'searched',
    () =>
      times(6, (id) =>
        script('await Promise.all(Array.from({ length: 20 }, async () => (await tools.rows()).length))', id),
      ),
  ],
  [
    '6 scripts that return 1 MB of {}',
    'searched',
    () => times(6, (id) => script('return Array(330_000).fill({})', id)),
  ],
]
