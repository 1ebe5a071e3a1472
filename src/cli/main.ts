#!/usr/bin/env node
import { Command } from 'commander'
import { FerruleError } from '../base/error.ts'
import { printable } from '../base/text.ts'
import { VERSION } from '../base/version.ts'

const DOCUMENT = 'an OpenAPI document: a path or a URL'

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

const program = new Command('ferrule')
  .description('Serves REST APIs to AI agents as MCP servers, from their OpenAPI documents.')
  .version(VERSION)

/** A command that takes a document with flags, or a config file. */
function apiCommand(name: string, summary: string): Command {
  return program
    .command(name)
    .description(summary)
    .argument('[document]', DOCUMENT)
    .option('-c, --config <file>', 'a config file, instead of a document')
    .option('--base-url <url>', "where requests go (default: the document's servers)")
    .option('--header <header>', "'Name: value', sent with every request; repeatable", collect)
    .option(
      '--credential <credential>',
      "scheme=value, for one of the document's security schemes; repeatable",
      collect,
    )
    .option('--include <pattern>', "a tool name, tag:NAME or 'METHOD /path', with globs; repeatable", collect)
    .option('--exclude <pattern>', 'operations to leave out; repeatable', collect)
    .option('--read-only', 'leave out every tool that may change data')
    .option('--discovery <mode>', 'list the tools or let agents search them: auto, list or search')
}

// Each command is loaded when it is run, so that none waits for another's dependencies.
apiCommand('serve', 'serve an API as an MCP server')
  .option('--host <host>', 'the address to listen on (default: 127.0.0.1)')
  .option('--port <port>', 'the port to listen on (default: 8080)')
  .option('--public', 'admit anyone, beyond loopback too')
  .option('--stdio', 'speak MCP on stdin and stdout, instead of HTTP')
  .option('--server <name>', 'with --stdio: which server of the config')
  .option('--console', 'serve the web console too')
  .action(async (document, flags) => (await import('./serve.ts')).serve(document, flags))

program
  .command('demo')
  .description('run a sample API, with the gateway and its console in front of it')
  .option('--port <port>', 'the port to listen on (default: 8080)')
  .action(async (flags) => (await import('./demo.ts')).demo(flags))

apiCommand('tools', 'show what agents will see, and its size')
  .option('--server <name>', 'which server of the config')
  .option('--json', 'print the result of tools/list')
  .action(async (document, flags) => (await import('./tools.ts')).tools(document, flags))

apiCommand('call', 'call one tool')
  .usage('<document> <tool> [json] [options]\n       ferrule call --config <file> <tool> [json] [options]')
  .argument('[tool]', "the tool's name")
  .argument('[json]', 'its arguments as a JSON object, or - to read them from stdin')
  .option('--server <name>', 'which server of the config')
  .option('--caller-header <header>', "'Name: value', for ${http_name} in the config; repeatable", collect)
  .option('--dry-run', 'print the HTTP request, and do not send it')
  .option('--json', 'print the whole MCP result')
  .action(async (_document, _tool, _json, flags, command) => (await import('./call.ts')).call(command.args, flags))

apiCommand('check', "report a document's flaws; exit 1 on errors")
  .option('--all', 'list a repeated warning at each of its places')
  .action(async (document, flags) => (await import('./check.ts')).check(document, flags))

program
  .command('init')
  .description('write a short, commented ferrule.yaml')
  .argument('<document>', DOCUMENT)
  .action(async (document) => (await import('./init.ts')).init(document))

program
  .command('key')
  .description('print a new key once, and the config lines with its hash')
  .argument('<consumer>', "the consumer's name")
  .action(async (consumer) => (await import('./key.ts')).key(consumer))

// A reader such as `head` may stop early.
process.stdout.on('error', (error) => {
  if (error.code !== 'EPIPE') throw error
})

try {
  await program.parseAsync()
} catch (error) {
  if (!(error instanceof FerruleError)) throw error
  console.error(`ferrule: ${printable(error.message)}`)
  process.exitCode = 1
}
