import { json, startBackend } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { documentOf, gives, int, param, shape, takes, text } from '../support/openapi.ts'
import { run } from '../support/process.ts'

const OPERATIONS = {
  'GET /birds/{id}': {
    operationId: 'getBird',
    summary: 'One bird',
    parameters: [param('path id', int)],
    ...gives(shape({ name: text })),
  },
  'POST /birds': { operationId: 'addBird', ...takes(shape({ name: text })) },
}
const SECURITY = {
  components: { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } } },
  security: [{ key: [] }],
}

/** A user's folder, in which `zoo.json` describes a recording backend and `two.yaml` has two servers of it. */
export async function zooFolder() {
  const backend = await startBackend(json({ name: 'Zoë' }))
  const { folder, write } = scratch()
  write('zoo.json', documentOf(OPERATIONS, { ...SECURITY, servers: [{ url: `${backend.url}/v1` }] }))
  write('serverless.json', documentOf(OPERATIONS))
  const servers = { all: { apis: { zoo: {} } }, reads: { apis: { zoo: { read_only: true } } } }
  write('two.yaml', { apis: { zoo: { openapi: 'zoo.json' } }, servers })

  /** Runs a command line whose words hold no spaces. */
  const ferrule = (line: string, input?: string | Buffer) => run(line.split(' '), { cwd: folder, input })
  return { backend, folder, write, ferrule }
}
