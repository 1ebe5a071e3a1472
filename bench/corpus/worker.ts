import { examine, type Findings } from './examine.ts'

// The client's validator announces each format that it does not know.
console.warn = (): void => {}

process.on('message', async (path: string) => {
  const findings = await examine(path).catch(
    (error: Error): Findings => ({
      operations: 0,
      tools: 0,
      largestSchema: 0,
      findings: [['crash', `${error.stack}`]],
    }),
  )
  process.send?.(findings)
})
