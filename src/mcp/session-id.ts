// A client with a handshake declares its capabilities once. Over HTTP it brings them back in its session id, so that
// nothing is stored. The id needs no seal, since a client may declare whatever it likes.
import { randomUUID } from 'node:crypto'
import { isObject, type JsonObject } from '../json/value.ts'

/** The capabilities that let a client answer requests, with their options. */
const OPTIONS = Object.entries({ elicitation: ['form', 'url'], sampling: ['context', 'tools'], roots: [] })

/** Returns nothing for a client that can answer no request, unless it must be told from others. */
export function sessionIdFor(capabilities: JsonObject, mustIdentify: boolean): string | undefined {
  const words = OPTIONS.flatMap(([name, options]) => {
    const declared = capabilities[name]
    return isObject(declared) ? [name, ...options.filter((option) => isObject(declared[option]))] : []
  })
  return words.length > 0 || mustIdentify ? [randomUUID(), ...words].join('.') : undefined
}

export function capabilitiesIn(sessionId = ''): JsonObject {
  const words = sessionId.split('.')
  const declared = OPTIONS.filter(([name]) => words.includes(name)).map(([name, options]) => [
    name,
    Object.fromEntries(options.filter((option) => words.includes(option)).map((option) => [option, {}])),
  ])
  return Object.fromEntries(declared)
}
