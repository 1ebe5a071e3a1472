// The call path of a request for a resource, a prompt or a completion: limit, send, record.
import { FerruleError } from '../base/error.ts'
import type { Member } from '../json/members.ts'
import { type JsonObject, stringOf } from '../json/value.ts'
import { charge } from './call.ts'
import type { Provider } from './features.ts'
import { InputRequired } from './input.ts'
import { type Ending, endingOfError, endingOfResult, failureResult, record } from './outcome.ts'
import type { CallContext, Tool } from './tool.ts'

const DONE: Ending = { outcome: 'ok', reason: undefined, status: undefined }

/** It is counted and recorded as a call of a read-only tool that has the method's name. */
export async function callFeature(
  { api, features }: Provider,
  method: string,
  params: JsonObject,
  call: CallContext,
): Promise<readonly Member[] | InputRequired> {
  const startedAt = performance.now()
  const tool = { name: method, api, scopes: [], isReadOnly: true }
  let ending = DONE
  call.tool = tool as unknown as Tool
  call.feature = stringOf(params.uri ?? params.name)
  try {
    const entry = api.calls.enter(call.caller)
    try {
      await charge(tool, call)
      const result = await features.request(method, params, call)
      if (result instanceof InputRequired) ending = endingOfResult(result, call.client)
      return result
    } finally {
      api.calls.leave(entry)
    }
  } catch (error) {
    ending = error instanceof FerruleError ? endingOfResult(failureResult(error), call.client) : endingOfError(error)
    throw error
  } finally {
    record(call, ending, performance.now() - startedAt)
  }
}
