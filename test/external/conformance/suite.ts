import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join } from 'node:path'

export const SUITE = createRequire(import.meta.url).resolve('@modelcontextprotocol/conformance/dist/index.js')

/** The suite needs a newer Node than the gateway does. */
export function newerNode() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'node'))
  const majorOf = (node: string) => Number(/\d+/.exec(`${spawnSync(node, ['--version']).stdout}`))
  const node = [process.execPath, ...onPath].find((candidate) => majorOf(candidate) >= 22)
  if (!node) throw new Error('The conformance suite needs Node 22 or later, anywhere on PATH.')
  return node
}

/** Every check of one run, named as the file of expected failures would name it. */
export function checksIn(folder: string): { name: string; status: string }[] {
  return readdirSync(folder).flatMap((run) => {
    const scenario = run.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, '')
    const checks = JSON.parse(readFileSync(join(folder, run, 'checks.json'), 'utf8'))
    return checks.map(({ id, status }: Record<string, string>) => ({ name: `${scenario}:${id}`, status }))
  })
}
