import { afterEach, expect, test, vi } from 'vitest'
import { loadConfig } from './support.ts'

afterEach(() => void vi.unstubAllEnvs())

const HEAD = 'apis:\n  zoo:\n    openapi: zoo.yaml\n'

test.each([
  ['timeout: 1.5s', { timeout: 1500 }],
  ['timeout: 2 m', { timeout: 120_000 }],
  ['max_response_size: 2MiB', { max_response_size: 2 * 2 ** 20 }],
  ['max_response_size: 2MB', { max_response_size: 2e6 }],
  [
    'credentials: { pin: 007, long: 12345678901234567890 }',
    { credentials: { pin: '007', long: '12345678901234567890' } },
  ],
  ['headers: { X-Version: 1.10, X-Day: 2024-01-02 }', { headers: { 'x-version': ['1.10'], 'x-day': ['2024-01-02'] } }],
  ['credentials: { key: "a$${b}" }', { credentials: { key: 'a${b}' } }],
  ['credentials: { key: "${env.FROM_FILE}" }', { credentials: { key: 'abc' } }],
  ['credentials: { key: "${env.NESTED}" }', { credentials: { key: '${env.FROM_FILE}' } }],
  ['headers: { X-Key: "${env.CALLERS}" }', { headers: { 'x-key': ['${http_cookie}'] } }],
  ['max_origins: "${env.COUNT}"', { max_origins: 3 }],
  ['allowed_hosts: ["*.Example.com:8443"]', { allowed_hosts: [{ hostname: 'example.com', port: 8443 }] }],
])('%s is read as written', async (line, want) => {
  const env = { FROM_FILE: 'abc\r\n', NESTED: '${env.FROM_FILE}', CALLERS: '${http_cookie}', COUNT: '3' }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  const { config } = await loadConfig(`${HEAD}    ${line}\n`)
  expect(config.apis.zoo).toMatchObject(want)
})

const PLAIN = `${HEAD}    headers:\n      X-Keeper: Zoë\nconsumers:\n  bot:\n    subscriptions:\n      zoo: {}\n`

test.each([
  ['CRLF', PLAIN.replaceAll('\n', '\r\n')],
  ['a byte order mark', `\ufeff${PLAIN}`],
  ['trailing spaces and no last line break', PLAIN.replaceAll('\n', '  \n').trimEnd()],
  ['document markers', `---\n${PLAIN}...\n`],
  ['a section left empty', PLAIN.replace(' {}', '')],
  [
    'JSON',
    '{"apis": {"zoo": {"openapi": "zoo.yaml", "headers": {"X-Keeper": "Zoë"}}},\n\t"consumers": {"bot": {"subscriptions": {"zoo": {}}}}}',
  ],
])('a file with %s means the same', async (_, text) => {
  const { config, folder } = await loadConfig(text)
  expect(config).toMatchObject({
    apis: { zoo: { openapi: `file://${folder}/zoo.yaml`, headers: { 'x-keeper': ['Zoë'] } } },
    consumers: { bot: { subscriptions: { zoo: {} } } },
  })
})

test.each(['latin1', 'utf16le'] as const)('a file in %s is refused by its cause', async (encoding) => {
  await expect(loadConfig(Buffer.from(PLAIN, encoding))).rejects.toThrow('Save the file as UTF-8.')
})
