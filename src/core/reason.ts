/** Why a call did not succeed, in words. A reason is one of these fixed names, so it holds no argument or secret. */
export const REASONS = {
  unknown_tool: 'There is no such tool',
  invalid_arguments: 'The arguments do not fit the tool',
  invalid_usage: 'The tool was used wrongly',
  limit_exceeded: "One of the gateway's limits was reached",
  rule_denied: 'A rule denies the call',
  rule_failed: 'A rule could not be evaluated',
  approval_waiting: 'The call waits for approval',
  approval_declined: 'Approval was declined',
  approval_invalid: 'The approval was used, expired or for another request',
  approval_impossible: 'Nobody can be asked for approval',
  audit_failed: 'The audit could not be written',
  input_required: 'The client was asked for input',
  not_connected: 'The caller has no valid credential of their own for the backend',
  backend_unreachable: 'The backend could not be reached',
  backend_reset: 'The backend broke off its answer',
  backend_timeout: 'The backend did not answer in time',
  backend_status: 'The backend answered with an error status',
  backend_failed: 'The backend, or its token endpoint, failed',
  answer_too_large: "The backend's answer is too large",
  answer_unexpected: "The backend's answer is not what the tool expects",
  tool_error: 'The tool reported an error',
  cancelled: 'The call was cancelled',
  unauthenticated: 'The caller sent no valid credentials',
  invalid_token: "The caller's token is not valid",
  forbidden: 'The caller may not use this server',
  insufficient_scope: 'The caller may not use this tool',
  bad_target: "The caller's headers name a backend that is not allowed",
  rate_limited: 'A rate limit was reached',
  unavailable: 'The gateway had no room for the call',
  invalid_request: 'The request is not valid',
  invalid_json: 'The JSON is not valid',
  unsupported_version: "The request's revision of MCP is not supported",
  request_too_large: 'The request is too large',
  wrong_path: 'Nothing is served at that path',
  internal: 'The gateway failed',
} as const

export type Reason = keyof typeof REASONS

export function isReason(name: string): name is Reason {
  return Object.hasOwn(REASONS, name)
}
