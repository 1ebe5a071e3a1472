import { percentEncode } from '../base/http.ts'
import { isSecret } from '../base/secret.ts'
import { clip, formatSize } from '../base/text.ts'
import type { ArgumentShape } from '../core/rules.ts'
import type { ApiTool } from '../core/source.ts'
import type { CallContext, PreparedCall } from '../core/tool.ts'
import { MASK } from '../credentials/mask.ts'
import { isObject, type JsonObject } from '../json/value.ts'

const LONGEST_TEXT = 2000
const LONGEST_PATH = 4000
/** About the characters that one call's arguments may take. */
const MAX_SIZE = 64 * 1024

/** A name such as `token_id` or `secret_name` tells which object was touched, so few names hide a part of the path. */
const SECRET_VARIABLE = /\{[^{}]*(?:token|password)\}/gi

/** The resolved path, without its query and without secrets. */
export function maskPath({ api, origin }: ApiTool, { path, args }: PreparedCall): string | undefined {
  if (path === undefined) return undefined
  let masked = api.source.mask(path.split('?', 1)[0] as string, [])
  for (const variable of origin.route?.path.match(SECRET_VARIABLE) ?? []) {
    masked = masked.replaceAll(percentEncode(String(args[variable.slice(1, -1)])), MASK)
  }
  return clip(masked, LONGEST_PATH)
}

/** A switch or a count is no secret for its name alone, as in `max_tokens`. */
function isNamedSecret(name: string, value: unknown): boolean {
  if (typeof value === 'boolean' || (typeof value === 'number' && !/pass|secret/i.test(name))) return false
  // Only text can look like a key, so any other value is judged as a plain word.
  return isSecret(name, typeof value === 'string' ? value : 'word')
}

/** A prompt's name, or a resource's URI without its query and without secrets. */
export function maskFeature({ feature, tool }: CallContext): string | undefined {
  const plain = feature?.split('?', 1)[0]?.replace(/^([^/]*\/\/)[^/]*@/, `$1${MASK}@`)
  return plain && tool?.api && clip(tool.api.source.mask(plain, []), LONGEST_PATH)
}

/** The arguments as the audit keeps them: without secrets, and with what is too long cut. */
export function maskArguments(tool: ApiTool, args: JsonObject): unknown {
  let room = MAX_SIZE

  function maskText(text: string): string {
    room -= Math.min(text.length, LONGEST_TEXT)
    const masked = tool.api.source.mask(text, [])
    return masked.length > LONGEST_TEXT ? `${clip(masked, LONGEST_TEXT)} (${formatSize(text.length)})` : masked
  }

  function maskMember(value: unknown, name: string, shape: ArgumentShape): unknown {
    room -= name.length
    return isNamedSecret(name, value) ? MASK : mask(value, shape.member(name))
  }

  function mask(value: unknown, shape: ArgumentShape): unknown {
    room -= 8
    if (shape.isSecret) return MASK
    // Text in the place of an object is a form or a document whose secret fields cannot be told.
    if (typeof value === 'string')
      return shape.names.size > 0 ? `(${formatSize(value.length)} of text)` : maskText(value)
    if (!Array.isArray(value) && !isObject(value)) return value
    const kept: [string, unknown][] = []
    for (const key in value) {
      if (room < 0) {
        kept.push(['…', '…'])
        break
      }
      const member = (value as JsonObject)[key]
      kept.push(
        Array.isArray(value) ? [key, mask(member, shape.item())] : [clip(key, 200), maskMember(member, key, shape)],
      )
    }
    return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept)
  }
  return mask(args, tool.argumentShape())
}
