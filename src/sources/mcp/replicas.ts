// A parked call lives on one replica, and a stateless client's repeat may come to another, which then stands between.
import { randomUUID } from 'node:crypto'
import { Cancellation } from '../../base/cancellation.ts'
import { messageOf } from '../../base/error.ts'
import type { Answers, Client } from '../../core/input.ts'
import type { CallContext, Progress } from '../../core/tool.ts'
import { type JsonObject, parseJson, printJson } from '../../json/value.ts'
import type { Replicas } from '../../store/replicas.ts'
import { type Outcome, Relay } from './relay.ts'

/** From the replica that has the repeat. */
type Order = { ticket: string; from: string } & (
  | { kind: 'resume'; parked: string; answers: Pick<Answers, 'responses' | 'errors'>; capabilities: JsonObject }
  | { kind: 'cancel' | 'ping' }
)

/** From the replica that has the call. An outcome that is absent means that the call no longer waits. */
type Report = { ticket: string } & (
  | { kind: 'progress' | 'log'; params: JsonObject }
  | { kind: 'outcome'; outcome?: Outcome }
  | { kind: 'failure'; message: string }
)

const TOPICS = { order: 'upstream-order', report: 'upstream-report' }
/** How often the other replica is checked to be there still. */
const PING_MS = 2000

const resumed = new Map<string, Cancellation>()
const awaited = new Map<string, (report: Report) => void>()

function send(replicas: Replicas, to: string, topic: string, message: Order | Report): Promise<boolean> {
  return replicas.send(to, topic, printJson(message)).catch(() => false)
}

function parse<Message>(text: string): Message {
  return parseJson(Buffer.from(text), Infinity) as Message
}

async function obey(order: Order, replicas: Replicas): Promise<void> {
  const { ticket } = order
  if (order.kind === 'cancel') resumed.get(ticket)?.cancel()
  const report = (message: Report): void => void send(replicas, order.from, TOPICS.report, message)
  // The last report was lost.
  if (order.kind === 'ping' && !resumed.has(ticket)) report({ ticket, kind: 'outcome' })
  if (order.kind !== 'resume') return
  const cancellation = new Cancellation()
  resumed.set(ticket, cancellation)
  const log = (params: JsonObject): void => report({ ticket, kind: 'log', params })
  const recipient = {
    client: { capabilities: order.capabilities, isStateless: true, log },
    progress: (update: Progress): void => report({ ticket, kind: 'progress', params: { ...update } }),
    cancellation,
  }
  try {
    report({ ticket, kind: 'outcome', outcome: await Relay.resume(order.parked, order.answers, recipient) })
  } catch (error) {
    report({ ticket, kind: 'failure', message: messageOf(error) })
  } finally {
    resumed.delete(ticket)
  }
}

/** Lets other replicas reach the calls that are parked here. Without Redis, only a repeat that comes here does. */
export function takeRepeats(replicas: Replicas): Promise<void> {
  return replicas.listen(TOPICS.order, (text) => void obey(parse(text), replicas)).catch(() => {})
}

/** Goes on with a call that is parked on another replica. A string says why the call failed there. */
export async function resumeAt(
  replica: string,
  parked: string,
  { responses, errors }: Answers,
  call: CallContext,
): Promise<Outcome | string | undefined> {
  const { replicas, capabilities } = call.client as Client
  const onReport = (text: string): void => {
    const report = parse<Report>(text)
    awaited.get(report.ticket)?.(report)
  }
  await replicas.listen(TOPICS.report, onReport).catch(() => {})
  const [ticket, from] = [randomUUID(), replicas.id]
  let unsubscribe: (() => void) | undefined
  let pinging: NodeJS.Timeout | undefined
  return new Promise<Outcome | string | undefined>((resolve) => {
    const order = async (message: Order): Promise<void> => {
      if (!(await send(replicas, replica, TOPICS.order, message)) || message.kind === 'cancel') resolve(undefined)
    }
    awaited.set(ticket, (report) => {
      if (report.kind === 'outcome') resolve(report.outcome)
      else if (report.kind === 'failure') resolve(report.message)
      else if (report.kind === 'log') call.client?.log(report.params)
      else call.progress?.(report.params as unknown as Progress)
    })
    void order({ ticket, from, kind: 'resume', parked, answers: { responses, errors }, capabilities })
    unsubscribe = call.cancellation.subscribe(() => void order({ ticket, from, kind: 'cancel' }))
    pinging = setInterval(order, PING_MS, { ticket, from, kind: 'ping' })
  }).finally(() => {
    unsubscribe?.()
    clearInterval(pinging)
    awaited.delete(ticket)
  })
}
