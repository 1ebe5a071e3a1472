/** What the sandbox is given. It trusts nothing that the guest passes. */
export interface Host {
  /** Each of these returns an id, which `Guest.settle` later gets. */
  call(name: string, args: string, isRaw: boolean): number
  startTimer(milliseconds: number): number
  stopTimer(id: number): void
  log(text: string): void
  finish(json: string | undefined): void
  fail(description: string): void
}

export interface Guest {
  run(script: () => Promise<unknown>): void
  /** `json` is an `Answer`. Only one with long numbers needs the slower, exact parser. */
  settle(id: number, json: string, hasLongNumbers: boolean): void
  /** Ends the script with a thrown value. */
  fail(thrown: unknown): void
}

/** With `failure` the call throws. `envelope` and `data` are alternatives. */
export interface Answer {
  failure?: { message: string; status?: number; retryAfterSeconds?: number }
  envelope?: { data?: unknown }
  data?: unknown
}

type Reviver = (this: unknown, key: string, value: unknown, context?: { source?: string }) => unknown

/** Sets up a script's globals. Its source text is evaluated in the sandbox, so it may use nothing else of this file. */
export function installGuest(host: Host): Guest {
  const { parse, stringify, rawJSON } = JSON as JSON & { rawJSON(text: string): unknown }
  const waiting = new Map<number, (answer: Answer) => void>()

  function parseExactly(text: string, reviver?: Reviver): unknown {
    const exact: Reviver = function (key, value, context) {
      const isLong = typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? '')
      const revived = isLong ? BigInt(context?.source as string) : value
      return reviver ? reviver.call(this, key, revived, context) : revived
    }
    return parse(text, exact)
  }

  function printAs<T>(type: { prototype: T }, toJSON: (value: T) => unknown): void {
    const value = function (this: T): unknown {
      return toJSON(this)
    }
    Object.defineProperty(type.prototype, 'toJSON', { value, writable: true, configurable: true })
  }

  // Left alone, JSON refuses a BigInt and prints each of the others as {}.
  printAs(BigInt, (integer) => rawJSON(String(integer)))
  printAs(Set, (set) => [...set])
  printAs(Map, (map) => Object.fromEntries(map))
  printAs(Error, (error) => ({ ...error, message: error.message }))
  printAs(Promise, () => {
    throw new TypeError('A promise is not data. Await it, or use Promise.all for a list of them.')
  })
  JSON.parse = (text, reviver) => (/\d{16}/.test(text) ? parseExactly(text, reviver) : parse(text, reviver))

  function checkNumber(key: string, value: unknown): unknown {
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value
    if (!Number.isFinite(value)) throw new TypeError(`The argument "${key}" is ${value}.`)
    if (Math.abs(value) >= 1e21) return value
    throw new TypeError(`The argument "${key}" is a Number past 2^53, which may have been rounded. Use a BigInt.`)
  }

  function callTool(name: string, args: unknown, isRaw: boolean): Promise<unknown> {
    // Made now, while the script's line is on the stack.
    const error = new Error()
    return new Promise((resolve, reject) => {
      const id = host.call(name, stringify(args ?? {}, checkNumber) ?? 'null', isRaw)
      waiting.set(id, ({ failure, envelope, data = envelope?.data }) => {
        if (failure) reject(Object.assign(error, { name: 'ToolError' }, failure, { data }))
        else resolve(isRaw ? (envelope ?? data) : data)
      })
    })
  }

  function toolOf(name: string): unknown {
    const raw = (args: unknown): Promise<unknown> => callTool(name, args, true)
    return Object.assign((args: unknown) => callTool(name, args, false), { raw })
  }

  function show(value: unknown): string {
    try {
      return (typeof value === 'object' && !(value instanceof Error) && stringify(value)) || String(value)
    } catch {
      return String(value)
    }
  }

  function fail(thrown: unknown): void {
    const { stack, status, data } = (thrown instanceof Error ? thrown : {}) as Record<string, unknown>
    const error = thrown instanceof Error ? String(thrown) : `The script threw ${show(thrown)}`
    host.fail(stringify({ error, stack, status, data: stringify(data ?? undefined) }))
  }

  const log = (...values: unknown[]): void => host.log(values.map(show).join(' '))
  Object.assign(globalThis, {
    // The language itself looks for `then` and `toJSON` on any object.
    tools: new Proxy(
      {},
      { get: (_, name) => (typeof name === 'string' && !/^(then|toJSON)$/.test(name) ? toolOf(name) : undefined) },
    ),
    console: { log, info: log, warn: log, error: log, debug: log, dir: log, table: log },
    setTimeout(callback: (...values: unknown[]) => void, milliseconds: unknown, ...values: unknown[]): number {
      const id = host.startTimer(Number(milliseconds) || 0)
      waiting.set(id, () => callback(...values))
      return id
    },
    clearTimeout: (id: unknown): void => host.stopTimer(Number(id)),
  })

  return {
    run(script) {
      script()
        .then((value) => host.finish(stringify(value)))
        .catch(fail)
    },
    settle(id, json, hasLongNumbers) {
      const resume = waiting.get(id)
      waiting.delete(id)
      try {
        resume?.(hasLongNumbers ? parseExactly(json) : parse(json))
      } catch (thrown) {
        fail(thrown)
      }
    },
    fail,
  }
}
