import type { ApprovalLedger } from '../approval/ledger.ts'
import type { Approval } from '../approval/record.ts'
import type { AuditLine } from '../audit/files.ts'
import type { AuditWriter } from '../audit/writer.ts'
import { lazy } from '../base/lazy.ts'
import type { Log } from '../base/log.ts'
import type { Config } from '../config/config.ts'
import type { Server } from '../core/catalog.ts'
import type { ApprovalGate, Audit } from '../core/rules.ts'
import type { Pools } from '../http-client/pools.ts'
import type { Store } from '../store/store.ts'

interface Needs {
  log: Log
  store: Store
  pools: Pools
}

/** The audit and the approvals of a gateway. They outlive reloads, and nothing of them is loaded until it is needed. */
export class Oversight {
  /** Set once the console is served. It holds no token. */
  consoleUrl: string | undefined
  /** Called with each link that is handed to an agent whose client cannot ask. */
  onLink: ((link: string) => void) | undefined
  readonly #needs: Needs
  readonly #via: AuditLine['via']
  /** By folder. One that a reload has replaced still gets the lines of the calls in flight. */
  readonly #writers = new Map<string, AuditWriter>()
  readonly #notifying = new Set<Promise<void>>()

  constructor(needs: Needs, via?: AuditLine['via']) {
    this.#via = via
    this.#needs = needs
  }

  readonly ledger = lazy(async (): Promise<ApprovalLedger> => {
    const { ApprovalLedger } = await import('../approval/ledger.ts')
    return new ApprovalLedger(this.#needs.store)
  })

  /** `own` is the config that decides who may call the server, which may be older than the gateway's. */
  async partsOf(server: string, config: Config, own = config): Promise<Pick<Server, 'audit' | 'approve'>> {
    return { audit: await this.#auditOf(config), approve: this.#gateOf(own.servers[server]?.public ?? true, config) }
  }

  async #auditOf({ audit }: Config): Promise<Audit | undefined> {
    if (!audit) return undefined
    const [{ FileAudit }, { AuditWriter }] = await Promise.all([
      import('../audit/audit.ts'),
      import('../audit/writer.ts'),
    ])
    const writer = this.#writers.get(audit.path) ?? new AuditWriter(audit.path, this.#needs.log)
    this.#writers.set(audit.path, writer)
    await writer.prepare(audit.keep)
    return new FileAudit(writer, audit, this.#via)
  }

  #gateOf(isPublic: boolean, config: Config): ApprovalGate {
    const linkTo = (approval: Approval): string | undefined => this.#linkTo(approval, config)
    return async (held) => {
      const [{ gate }, ledger] = await Promise.all([import('../approval/gate.ts'), this.ledger()])
      return gate(held, {
        ledger,
        isPublic,
        linkTo,
        onLink: this.onLink,
        onNew: (approval) => this.#notify(approval, linkTo(approval), config),
      })
    }
  }

  /** The sign-in page, if someone could decide there; else the console. */
  #linkTo({ server, id, holds, requester }: Approval, { sign_in, listen }: Config): string | undefined {
    const isForPage = ({ approver, by }: Approval['holds'][number]): boolean =>
      !by && (approver === 'caller' ? requester.issuer === sign_in?.issuer : approver !== 'operator')
    if (sign_in && holds.some(isForPage)) return `${listen.public_url}/approvals/${id}`
    return this.consoleUrl && `${this.consoleUrl}#/approvals/${server}/${id}`
  }

  #notify(approval: Approval, link: string | undefined, { approvals }: Config): void {
    const webhook = approvals?.webhook
    if (!webhook) return
    const { pools, log } = this.#needs
    const notifying = import('../approval/webhook.ts')
      .then(({ notifyWebhook }) => notifyWebhook(webhook, approval, link, pools.for('webhook')(), log))
      .finally(() => this.#notifying.delete(notifying))
    this.#notifying.add(notifying)
  }

  /** No call may be in flight. */
  async close(): Promise<void> {
    await Promise.all([...Array.from(this.#writers.values(), (writer) => writer.close()), ...this.#notifying])
  }
}
