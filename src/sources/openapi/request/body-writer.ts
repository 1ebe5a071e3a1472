import type { HttpRequest, Supplied } from '../../../base/http.ts'
import { lazy } from '../../../base/lazy.ts'
import { JSON_TYPE } from '../../../base/media-type.ts'
import type { JsonObject } from '../../../json/value.ts'
import { Effort } from '../schema/validation/effort.ts'
import { compileValidator } from '../schema/validation/validator.ts'
import { BODY_ARGUMENT, badArgument, CONTENT_TYPE_ARGUMENT } from './argument.ts'
import type { BodyChoice } from './body-choice.ts'
import { ownKeysOf } from './own-arguments.ts'
import { holdsList, MERGE_PATCH, STRATEGIC_MERGE_PATCH } from './patch.ts'
import type { Signature } from './signature.ts'

/** A request whose body is yet to be written. */
export interface Draft {
  args: JsonObject
  request: HttpRequest
  choice: BodyChoice | undefined
}

interface BodyWriter {
  /** Throws where the media type that the value picked is only a guess. */
  checkPick(draft: Draft, effort: Effort): void
  /** Adds the body to the request, and to the arguments what was chosen for them. `contentType` is the caller's. */
  write(draft: Draft, contentType: string | undefined): void
}

/** Whether a POST that is given no body sends `{}`, which many backends want in the place of none. */
function takesEmptyObject({ operation, body, schemaWith }: Signature): boolean {
  const preferred = body?.listed[0]
  if (operation.method !== 'POST' || preferred?.kind !== 'json' || operation.body?.required) return false
  const check = compileValidator({ ...schemaWith(preferred.format().schema), required: [] })
  return check({ [BODY_ARGUMENT]: {} }, new Effort()) === undefined
}

/** `emptyBody` is what a POST, PUT or PATCH without a declared body sends. */
export function compileBodyWriter(signature: Signature, supplied: Supplied, emptyBody: 'none' | 'json'): BodyWriter {
  const { operation, body } = signature
  const canChoose = ownKeysOf(signature).includes(CONTENT_TYPE_ARGUMENT) && !supplied.header.has('content-type')
  const choices = canChoose ? (body?.listed ?? []) : []
  const strategic = choices.find(({ patch }) => patch === STRATEGIC_MERGE_PATCH)
  const isEmptyObjectSent = lazy(() => takesEmptyObject(signature))
  const sendsEmptyJson = !body && emptyBody === 'json' && /^(POST|PUT|PATCH)$/.test(operation.method)
  return {
    checkPick({ args, choice }, effort) {
      // A merge patch replaces a list whole, and a strategic one merges it. A guess could lose items.
      if (!strategic || choice?.patch !== MERGE_PATCH || !holdsList(args[BODY_ARGUMENT], effort)) return
      const remedy = `"${strategic.type}" to merge its items, or "${choice.type}" to replace it whole`
      throw badArgument(BODY_ARGUMENT, `holds a list, so set ${CONTENT_TYPE_ARGUMENT}: ${remedy}`)
    },
    write({ args, request, choice }, contentType) {
      const isGiven = Object.hasOwn(args, BODY_ARGUMENT)
      if (choice && (isGiven || (choice.kind === 'json' && isEmptyObjectSent()))) {
        if (!isGiven) args[BODY_ARGUMENT] = {}
        const { type, content } = choice.format().encode(args[BODY_ARGUMENT])
        request.headers['content-type'] = type
        request.body = content
      } else if (contentType !== undefined) request.headers['content-type'] = contentType
      else if (sendsEmptyJson) {
        request.headers['content-type'] = JSON_TYPE
        request.body = '{}'
      }
      const isChosen = contentType !== undefined || (choices.length > 1 && request.body !== undefined)
      if (isChosen) args[CONTENT_TYPE_ARGUMENT] = choice?.type
    },
  }
}
