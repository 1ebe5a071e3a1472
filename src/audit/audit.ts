import { randomUUID } from 'node:crypto'
import { FerruleError } from '../base/error.ts'
import type { AuditConfig } from '../config/rules.ts'
import { consumerOf } from '../core/caller.ts'
import type { Audit } from '../core/rules.ts'
import { ApiTool } from '../core/source.ts'
import type { CallRecord } from '../core/telemetry.ts'
import type { CallContext } from '../core/tool.ts'
import { printJson } from '../json/value.ts'
import { AUDIT_VERSION, type AuditLine } from './files.ts'
import { maskArguments, maskFeature, maskPath } from './masking.ts'
import type { AuditWriter } from './writer.ts'

type Facts = Pick<AuditLine, 'server' | 'outcome' | 'reason' | 'status'> &
  Pick<CallRecord, 'caller'> & { milliseconds?: number }

function idOf(call: CallContext): string {
  call.id ??= randomUUID()
  return call.id
}

let clock = { at: 0, text: '' }

/** Writing a date takes as long as the rest of a line, and many calls end in one millisecond. */
function now(): string {
  const at = Date.now()
  if (at !== clock.at) clock = { at, text: new Date(at).toISOString() }
  return clock.text
}

/** Says who called what, in lines for the writer. */
export class FileAudit implements Audit {
  readonly #writer: AuditWriter
  readonly #via: AuditLine['via']
  readonly #keepsArguments: boolean

  constructor(writer: AuditWriter, config: AuditConfig, via?: AuditLine['via']) {
    this.#via = via
    this.#writer = writer
    this.#keepsArguments = config.arguments
  }

  #line({ server, caller, outcome, reason, status, milliseconds }: Facts, call: CallContext | undefined): string {
    const tool = call?.tool instanceof ApiTool ? call.tool : undefined
    const prepared = tool && call?.prepared
    const line: AuditLine = {
      v: AUDIT_VERSION,
      id: call ? idOf(call) : randomUUID(),
      time: now(),
      consumer: caller && consumerOf(caller),
      subject: caller?.subject,
      email: call?.caller.identity.person?.email,
      via: this.#via,
      server,
      api: call?.tool?.api?.name,
      tool: call?.tool?.name,
      method: tool?.origin.route?.method,
      path: prepared ? maskPath(tool, prepared) : call && maskFeature(call),
      outcome,
      reason,
      status,
      ms: milliseconds && Math.round(milliseconds * 10) / 10,
      rule: call?.ruling?.rules.join(', '),
      approver: call?.ruling?.approvers?.join(', '),
      parent: call?.parent && idOf(call.parent),
      arguments: this.#keepsArguments && prepared ? maskArguments(tool, prepared.args) : undefined,
    }
    return `${printJson(line)}\n`
  }

  async begin(call: CallContext): Promise<void> {
    const line = this.#line({ server: call.server.name, caller: call.caller.label, outcome: 'started' }, call)
    await this.#writer.appendDurably(line).catch((cause) => {
      const message = "The gateway's audit cannot be written, so this write was not sent. Reads still work."
      throw new FerruleError('limit_exceeded', message, { cause, reason: 'audit_failed' })
    })
  }

  end(record: CallRecord, call?: CallContext): void {
    this.#writer.append(this.#line(record, call))
  }
}
