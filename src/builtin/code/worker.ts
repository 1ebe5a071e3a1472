// The thread that runs scripts, one at a time, each in a new instance of QuickJS.
import { readFileSync } from 'node:fs'
import { parentPort } from 'node:worker_threads'
import { QuickJS, type QuickJSOptions } from 'quickjs-wasi'
import { Execution } from './execution.ts'
import type { Failure, FromThread, Script, ToThread } from './protocol.ts'
import { transpile } from './transpile.ts'

// Node's types leave this global to the DOM's.
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<QuickJSOptions['wasm']> }

function compile(file: string): Promise<QuickJSOptions['wasm']> {
  return WebAssembly.compile(readFileSync(new URL(import.meta.resolve(`quickjs-wasi/${file}`))))
}

const wasm = await compile('quickjs.wasm')
/** Models take `TextDecoder` and `structuredClone` for granted. Node 20 cannot compile the extension for `URL`. */
const extensions = await Promise.all(
  ['encoding', 'structured-clone'].map(async (name) => ({ name, wasm: await compile(`${name}.so`) })),
)
let execution: Execution | undefined

function syntaxFailure({ message, loc }: Error & { loc?: { line: number } }): Failure {
  return { error: `SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, '')}`, line: loc?.line }
}

async function run({ code, limits }: Script): Promise<void> {
  function post(message: FromThread): void {
    if (message.kind === 'end') {
      execution = undefined
      // A mistake such as an open bracket shows only in the line that is added after the code.
      const { outcome } = message
      if ('error' in outcome && outcome.line) outcome.line = Math.min(outcome.line, code.split('\n').length)
    }
    parentPort?.postMessage(message)
  }

  post({ kind: 'started' })
  let source: string
  try {
    source = transpile(code)
  } catch (error) {
    return post({ kind: 'end', outcome: syntaxFailure(error as Error) })
  }
  execution = new Execution(limits, post)
  await execution.start(source, (options) => QuickJS.create({ ...options, wasm, extensions }))
}

parentPort?.on('message', (message: ToThread) => {
  if (message.kind === 'run') void run(message)
  else execution?.receive(message.id, message.reply)
})
