import { Watcher } from '../base/watch.ts'
import type { Config } from '../config/config.ts'
import { InvalidConfig } from '../config/mistakes.ts'
import { compareConfigs, narrow } from '../config/openings.ts'
import type { ConfigSource, LoadedConfig } from '../config/source.ts'
import { type Lock, lockPathOf, readLock } from './lock.ts'

/** An edit that opens something up and may be half written. What it opens waits until the operator confirms it. */
export interface HeldEdit {
  /** Why it may be half written. */
  reason: string
  openings: string[]
}

const LOST_LOCK: HeldEdit = { reason: 'ferrule.lock is gone', openings: ['new and changed tools are served'] }

/** Why a save may have stalled, if there is a sign of that. */
function signOfHalfWriting({ written: before }: LoadedConfig, { written: after }: LoadedConfig): string | undefined {
  if (!before || !after) return undefined
  const lost = before.keys.filter((key) => !after.keys.includes(key))
  if (lost.length > 0) return `the config has lost ${lost.map((key) => `"${key}"`).join(', ')}`
  // An editor may have ended the last line.
  const isCut = after.text !== undefined && before.text?.startsWith(after.text.trimEnd())
  return isCut ? 'the config is the earlier one cut short' : undefined
}

/** Follows the config and its lock file, and decides which edits are accepted. */
export class Edits {
  /** The newest config that was valid and not held. Set by `start`. */
  accepted!: LoadedConfig
  /** A newer one that was not accepted. What it takes away stops all the same. */
  unaccepted: Config | undefined
  lock: Lock | undefined
  /** What the last accepted edit opened up. */
  opened: string[] = []
  /** May refuse an edit, by throwing. */
  check: (config: Config) => void = () => {}
  onChange: () => void = () => {}
  readonly #source: ConfigSource
  readonly #watcher = new Watcher(() => this.onChange())
  /** The newest edit that was not accepted, apart from saves of it that may have stalled. */
  #waiting: { edit: LoadedConfig; config: Config } | undefined
  #config: { failure?: unknown; held?: HeldEdit } = {}
  #lockFile: { failure?: unknown; held?: HeldEdit } = {}

  constructor(source: ConfigSource) {
    this.#source = source
    for (const path of source.file ? [source.file, lockPathOf(source.file)] : []) this.#watcher.add(path)
  }

  get failures(): unknown[] {
    return [this.#config.failure, this.#lockFile.failure].filter(Boolean)
  }

  get held(): HeldEdit | undefined {
    const held = [this.#config.held, this.#lockFile.held].flatMap((one) => one ?? [])
    if (held.length < 2) return held[0]
    return {
      reason: held.map(({ reason }) => reason).join(', and '),
      openings: held.flatMap(({ openings }) => openings),
    }
  }

  async start(): Promise<void> {
    this.accepted = await this.#source.load()
    await this.#readLock(true)
    if (this.#lockFile.failure) throw this.#lockFile.failure
  }

  /** Never rejects. `isConfirmed` says that the operator asked for it, so the files are whole. */
  async read(isConfirmed: boolean): Promise<void> {
    await this.#readLock(isConfirmed)
    this.opened = []
    let config: LoadedConfig | undefined
    try {
      config = await this.#source.load({ isServing: true })
      this.check(config)
      const { openings } = await compareConfigs(this.accepted, config)
      const reason = isConfirmed || openings.length === 0 ? undefined : signOfHalfWriting(this.accepted, config)
      this.#config = { held: reason ? { reason, openings } : undefined }
      if (reason) return await this.#keepOnlyRemovals(config)
      this.accepted = config
      this.unaccepted = this.#waiting = undefined
      this.opened = openings
    } catch (failure) {
      this.#config = { failure }
      config ??= failure instanceof InvalidConfig ? failure.validPart : undefined
      if (config) await this.#keepOnlyRemovals(config)
    }
  }

  async #keepOnlyRemovals(edit: LoadedConfig): Promise<void> {
    // Without `servers` a config has other servers altogether, which is no reason to stop the present ones.
    const hasServers = ({ written }: LoadedConfig): boolean => written?.keys.includes('servers') ?? true
    const config = hasServers(this.accepted) && !hasServers(edit) ? { ...edit, servers: this.accepted.servers } : edit
    // A save that stalls must not give back what the edit before it took away.
    if (this.#waiting && signOfHalfWriting(this.#waiting.edit, edit)) {
      this.unaccepted = await narrow(this.#waiting.config, config)
    } else {
      this.#waiting = { edit, config }
      this.unaccepted = config
    }
  }

  async #readLock(isConfirmed: boolean): Promise<void> {
    if (!this.#source.file) return
    try {
      const lock = await readLock(lockPathOf(this.#source.file), this.lock)
      this.#lockFile = { held: this.lock && !lock && !isConfirmed ? LOST_LOCK : undefined }
      if (!this.#lockFile.held) this.lock = lock
    } catch (failure) {
      this.#lockFile = { failure }
    }
  }

  close(): void {
    this.#watcher.close()
  }
}
