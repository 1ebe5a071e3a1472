import { randomBytes } from 'node:crypto'
import { fstatSync } from 'node:fs'
import { dump } from 'js-yaml'
import { digestOf } from '../access/gate.ts'

export function key(consumer: string): void {
  const secret = `fer_${randomBytes(32).toString('base64url')}`
  const lines = dump({ consumers: { [consumer]: { keys: [`sha256:${digestOf(secret)}`] } } })
  // Output that is added to a config file must not take the key along.
  const show = fstatSync(1).isFile() ? console.error : console.log
  show(`# The key. It is stored nowhere and shown only this once:\n#   ${secret}`)
  console.log(`# For ferrule.yaml. Under subscriptions, name each server that it may call, as in { zoo: {} }.
${lines}    subscriptions: {}`)
}
