import { callTool } from '../core/call.ts'
import { Refusal } from '../core/refusal.ts'
import { errorResult, resultMembers, type ToolResult } from '../core/result.ts'
import { isObject } from '../json/value.ts'
import type { RequestContext } from './context.ts'
import type { CheckedRequest } from './message.ts'
import type { Answer } from './methods.ts'
import { contentFor } from './older-content.ts'
import { isLegacy, UNSTATED } from './revisions.ts'
import { runCall } from './run-call.ts'

/**
 * The result that stands in for a refused call, if one should. An HTTP error ends the whole session of some clients
 * with a handshake, so they get one only where it leads somewhere: to a sign-in that could give the scopes.
 */
export function resultFor(
  { kind, message, details }: Refusal,
  { revision, caller }: Pick<RequestContext, 'revision' | 'caller'>,
): Answer | undefined {
  const isFinal = kind === 'insufficient_scope' && !caller.mayObtain(details.scopes ?? [])
  if (!isLegacy(revision) || !(isFinal || kind === 'rate_limited' || kind === 'unavailable')) return undefined
  return { members: resultMembers(errorResult(`${message} The call was not carried out.`)) }
}

function answerWith(result: ToolResult, revision: string | undefined): Answer {
  const content = contentFor(revision, result.content)
  const { meta } = result
  return {
    members: resultMembers(content === result.content && !meta ? result : { ...result, content, meta: undefined }),
    meta,
  }
}

export function toolsCall(request: CheckedRequest, context: RequestContext): Promise<Answer> {
  const { name } = request.params
  const args = request.params.arguments ?? {}
  if (typeof name !== 'string') throw new Refusal('invalid_params', '"name" must be the name of a tool.')
  if (!isObject(args)) throw new Refusal('invalid_params', '"arguments" must be an object.')
  const stated = request.revision === UNSTATED ? context.revision : request.revision
  return runCall(
    request,
    context,
    (call) => callTool(name, args, call),
    (result) => answerWith(result, stated),
    resultFor,
  )
}
