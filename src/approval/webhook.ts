import type { Dispatcher } from 'undici'
import { causeCodeOf } from '../base/error.ts'
import type { Log } from '../base/log.ts'
import { JSON_TYPE } from '../base/media-type.ts'
import { APPROVAL_TTL_MS, type Approval } from './record.ts'
import { describeHold } from './text.ts'

const TIMEOUT_MS = 10_000

/** Chat services read these as markup, with which a name could mention a whole channel. */
function escapeChat(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
}

/** It holds none of the arguments, which only an approver may see. `text` is what a chat service shows. */
function payloadOf({ id, server, api, tool, requester, holds, createdAt }: Approval, url: string | undefined): object {
  const summary = `${requester.name} is calling ${tool} on ${server}: ${holds.map(describeHold).join('; ')}.`
  return {
    text: [escapeChat(summary), url].filter(Boolean).join(' '),
    id,
    url,
    server,
    api,
    tool,
    requester: requester.name,
    rules: holds.map(({ rule, approver }) => ({ rule, approve: approver })),
    expires_at: new Date(createdAt + APPROVAL_TTL_MS).toISOString(),
  }
}

/** Never rejects. A failure is logged without the address, which is often a secret. */
export async function notifyWebhook(
  webhook: string,
  approval: Approval,
  link: string | undefined,
  dispatcher: Dispatcher,
  log: Log,
): Promise<void> {
  const { origin, pathname, search } = new URL(webhook)
  try {
    const { statusCode, body } = await dispatcher.request({
      origin,
      path: pathname + search,
      method: 'POST',
      headers: { 'content-type': JSON_TYPE },
      body: JSON.stringify(payloadOf(approval, link)),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    await body.dump()
    if (statusCode >= 300) log.warn(`approvals.webhook answered ${statusCode}.`)
  } catch (error) {
    log.warn(`approvals.webhook could not be told of a waiting call (${causeCodeOf(error) ?? 'no answer'}).`)
  }
}
