import { createServer } from 'node:net'
import { listen } from '../support/backend.ts'
import { scratch } from '../support/files.ts'
import { launch } from '../support/process.ts'

export async function freePort() {
  const { port, stop } = await listen(createServer())
  await stop()
  return port
}

export async function startRedis(wantedPort?: number, ...options: string[]) {
  const port = wantedPort ?? (await freePort())
  const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--requirepass', 'p@ss', ...options]
  const redis = launch('redis-server', args, { cwd: scratch().folder })
  await redis.waitFor(/Ready to accept connections/)
  return Object.assign(redis, { url: `redis://:p%40ss@127.0.0.1:${port}` })
}
