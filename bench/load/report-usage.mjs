import { readFileSync } from 'node:fs'

// Loaded into the measured process. The peak comes from /proc, since `maxRSS` starts at that of the parent.
process.on('exit', () => {
  const { user, system } = process.cpuUsage()
  const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))
  console.error(JSON.stringify({ seconds: (user + system) / 1e6, mebibytes: peak / 1024 }))
})
