import { randomBytes } from 'node:crypto'
import { dump } from 'js-yaml'
import { digestOf } from '../access/gate.ts'

export function key(consumer: string): void {
  const secret = `fer_${randomBytes(32).toString('base64url')}`
  const lines = dump({ consumers: { [consumer]: { keys: [`sha256:${digestOf(secret)}`] } } })
  console.log(`# The key. It is stored nowhere and shown only this once:
#   ${secret}
# For ferrule.yaml. Under subscriptions, name each server that it may call, as in { zoo: {} }.
${lines}    subscriptions: {}`)
}
