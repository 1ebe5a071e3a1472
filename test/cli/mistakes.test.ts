import { expect, test } from 'vitest'
import { zooFolder } from './zoo.ts'

/** The command line, then the place and the remedy that its message names. PORT is one that the backend holds. */
test.each([
  ['zoo.json', "Unknown command 'zoo.json'", 'See "ferrule --help".'],
  ['serv zoo.json', "'serv'", 'Did you mean serve?'],
  ['serve', 'OpenAPI document', '--config'],
  ['serve ', "'document'", 'It is empty.'],
  ['serve zoo.json other.json', 'Too many arguments', 'See "ferrule serve --help".'],
  ['serve zoo.json --prot 1', "'--prot'", 'Did you mean --port?'],
  ['serve zoo.json --port', '--port <port>', 'missing'],
  ['serve zoo.json --port http', '--port:', 'from 0 to 65535'],
  ['serve zoo.json --port PORT', '127.0.0.1:PORT: the port is in use', '--port'],
  ['demo --port PORT', '127.0.0.1:PORT: the port is in use', '--port'],
  ['serve zoo.json --host 0.0.0.0', '0.0.0.0', '--public'],
  ['serve zoo.json --base-url localhost:3000', '--base-url:', 'http or https'],
  ['serve zoo.json --header X-Tenant', '--header', "'Name: value'"],
  ['serve zoo.json --credential kye=1', '--credential kye:', 'Did you mean "key"?'],
  ['serve zoo.json --credential aHVudGVyMg==', '--credential', 'scheme=value'],
  ['serve zoo.json --discovery all', '--discovery:', 'auto, list, search'],
  ['serve zoo.json --exclude addBrid', '--exclude: "addBrid"', 'Did you mean "addBird"?'],
  ['serve zoo.json --server all', '--server', '--stdio'],
  ['serve absent.yaml', 'absent.yaml:', 'Check the path'],
  ['serve absent.yaml --stdio', 'absent.yaml:', 'Check the path'],
  ['serve file://./zoo.json', 'file URL', 'Give a plain path'],
  ['serve file:///a%2Fb.json', 'file URL', 'Give a plain path'],
  ['key ', "'consumer'", 'It is empty.'],
  ['serve .', '.: This is a folder', 'Give the file'],
  ['serve broken.yaml', 'broken.yaml:3', 'Not valid YAML'],
  ['serve serverless.json', "server's full URL", '--base-url'],
  ['serve --config zoo.json', 'zoo.json:', 'ferrule init'],
  ['serve --config two.yaml --read-only', '--read-only', 'Set it in the file'],
  ['serve --config two.yaml --stdio', '--server', 'all, reads'],
  ['tools --config two.yaml --server raeds', '--server', 'Did you mean "reads"?'],
  ['call zoo.json', 'a tool', 'JSON'],
  ['call zoo.json getbird', '"getbird"', 'Did you mean "getBird"?'],
  ['call zoo.json addBird {name:1}', 'Not valid JSON', `'{"id": 7}'`],
  ['call zoo.json addBird []', 'JSON object', `'{"id": 7}'`],
  ['call zoo.json getBird {"id":"x"} --dry-run', 'id', 'integer'],
  ['call zoo.json getBird {"id":7} --dry-run --json', '--json', '--dry-run'],
])('ferrule %s', async (line, place, remedy) => {
  const { ferrule, backend, write } = await zooFolder()
  write('broken.yaml', 'openapi: 3.0.3\npaths:\n\t/birds: {}\n')
  const withPort = (text: string) => text.replace('PORT', `${backend.port}`)
  const { code, stdout, stderr } = await ferrule(withPort(line))
  expect([code, stdout, backend.requests]).toEqual([1, '', []])
  expect(stderr).toMatch(/^ferrule: [^\n\\]+\n$/)
  expect(stderr).toContain(withPort(place))
  expect(stderr).toContain(remedy)
})
