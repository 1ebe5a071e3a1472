import { resolve } from 'node:path'
import { InvalidArgumentError, Option, program } from 'commander'

export const CONTENDERS = ['ferrule', 'peer', 'pass-through'] as const
export type Contender = (typeof CONTENDERS)[number]

function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text)
  throw new InvalidArgumentError('Give a number above zero.')
}

program
  .name('npm run bench --')
  .argument('[scenarios...]', 'names of scenarios, or the groups "headline" (the default) and "paths"')
  .option('--seconds <n>', 'the length of each measured run (default: 5, and 2 for paths)', parseSeconds)
  .option('--warm-up <n>', 'the longest warm-up, in seconds', parseSeconds, 14)
  .addOption(new Option('--only <contenders...>', 'leave the others out of the headline').choices(CONTENDERS))
  .option('--profile <folder>', 'write a CPU profile of each Ferrule process there', (folder) => resolve(folder))
  .parse()

export const options = program.opts<{ seconds?: number; warmUp: number; only?: Contender[]; profile?: string }>()
export const scenarioNames = program.args.length > 0 ? program.args : ['headline']
