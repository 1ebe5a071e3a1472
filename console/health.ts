// What the header says of the gateway.
import type { ApiError, ApiView, Overview } from './api.ts'
import { plural } from './format.ts'
import type { Tone } from './parts/notice.tsx'

export interface Health {
  tone: Tone
  label: string
  /** Present while the page is out of touch with the gateway. */
  explanation?: string
}

const OUTDATED = 'What this page shows may be out of date.'

function lostHealth({ status, message }: ApiError): Health {
  const [label, explanation] = {
    401: ['Restarted', 'The gateway restarted. Open the new link that it printed.'],
    timeout: ['Not answering', `The gateway is not answering. It may be frozen or overloaded. ${OUTDATED}`],
    unreachable: [
      'Offline',
      'The gateway has stopped or cannot be reached. If it restarted, open the new link that it printed.',
    ],
  }[status] ?? ['Failing', `${message} ${OUTDATED}`]
  return { tone: 'bad', label: label as string, explanation }
}

export function healthOf({ edit, apis, isStopping }: Overview, error: ApiError | undefined): Health {
  if (error) return lostHealth(error)
  const count = (test: (api: ApiView) => unknown): number => apis.filter(test).length
  const down = count(({ state }) => state === 'down')
  const failing = count(({ problems }) => problems.length)
  const unreachable = count(({ unreachableAt }) => unreachableAt)
  const withheld = apis.flatMap((api) => api.withheld).length
  const worstFirst: [applies: unknown, Tone, string][] = [
    [isStopping, 'warn', 'Stopping'],
    [edit.problems.length, 'bad', 'Reload failed'],
    [down, 'bad', `${plural(down, 'API')} down`],
    [failing, 'bad', `${plural(failing, 'API')} failing`],
    [unreachable, 'bad', `${plural(unreachable, 'API')} unreachable`],
    [edit.held, 'warn', 'Edit held'],
    [edit.needsRestart.length, 'warn', 'Restart needed'],
    [withheld, 'warn', `${plural(withheld, 'tool')} withheld`],
    [count(({ state }) => state !== 'ready'), 'warn', 'Loading'],
  ]
  const [, tone = 'good', label = 'Serving'] = worstFirst.find(([applies]) => applies) ?? []
  return { tone, label }
}
