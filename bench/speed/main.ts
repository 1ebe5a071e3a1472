import { program } from 'commander'
import { messageOf } from '../../src/base/error.ts'
import { latestOutput, stopChildren } from '../support/child.ts'
import { describeMachine, leaveMeasuredCore } from '../support/machine.ts'
import { HEADLINE } from './headline.ts'
import { CONNECTIONS } from './load.ts'
import { scenarioNames } from './options.ts'
import { PATHS } from './paths.ts'
import { printReport } from './report.ts'

const GROUPS = { headline: HEADLINE, paths: PATHS }

const chosen = scenarioNames.flatMap((wanted) => {
  const matches = Object.entries(GROUPS).flatMap(([group, scenarios]) =>
    Object.entries(scenarios).filter(([name]) => wanted === group || wanted === name),
  )
  const choices = Object.entries(GROUPS).map(([group, scenarios]) => `${group}: ${Object.keys(scenarios).join(', ')}`)
  return matches.length > 0 ? matches : program.error(`No scenario is named "${wanted}".\n${choices.join('\n')}`)
})

// Exiting, unlike dying of a signal, stops the children and clears the scratch folder.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

leaveMeasuredCore()
console.log(describeMachine())
console.log(`Each gateway has one core, and the load (${CONNECTIONS} connections) and the backend share another.`)

const failures: string[] = []
for (const [name, run] of chosen) {
  console.error(`Running ${name}`)
  await run().catch((error) => {
    failures.push(name)
    console.error(`FAILED ${name}: ${messageOf(error).slice(0, 3000)}\nThe process last printed:\n${latestOutput()}`)
  })
  await stopChildren()
}

printReport()
if (failures.length > 0) console.log(`\nFAILED, and so not measured: ${failures.join(', ')}`)
process.exitCode = failures.length > 0 ? 1 : 0
