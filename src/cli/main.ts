#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from 'commander'
import { FerruleError } from '../base/error.ts'
import { VERSION } from '../base/package.ts'
import { printable } from '../base/text.ts'

const DOCUMENT = 'an OpenAPI document: a path or a URL'

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

/** An unset shell variable leaves an empty argument. */
function filled(value: string): string {
  if (value === '') throw new InvalidArgumentError('It is empty.')
  return value
}

/** Commander's complaint in the form of our own: one line, which says where to look. */
function complain(complaint: string, write: (text: string) => void): void {
  const [, cause = complaint, guess] = /^error: (.*?)\.?\n(?:\((Did you mean.*)\)\n)?$/s.exec(complaint) ?? []
  const command = program.commands.find((known) => known.name() === program.args[0])
  const remedy = guess ?? `See "ferrule ${command ? `${command.name()} ` : ''}--help".`
  write(`ferrule: ${printable(`${cause.charAt(0).toUpperCase()}${cause.slice(1)}. ${remedy}`)}\n`)
}

const program: Command = new Command('ferrule')
  .description('A gateway that serves REST APIs and MCP servers to AI agents.')
  .version(VERSION)
  .configureOutput({ outputError: complain })
  .addHelpText('after', '\nTry "ferrule demo", or "ferrule serve openapi.yaml" with a document of your own.')

/** A command that takes a document with flags, or a config file. */
function apiCommand(name: string, summary: string): Command {
  return program
    .command(name)
    .description(summary)
    .argument('[document]', DOCUMENT, filled)
    .option('-c, --config <file>', 'a config file, instead of a document', filled)
    .option('--wildcard', 'instead of a document: one tool for each HTTP method, at any path under --base-url')
    .option('--base-url <url>', "where requests go (default: the document's servers)")
    .option('--header <header>', "'Name: value', sent with every request; repeatable", collect)
    .option(
      '--credential <credential>',
      "scheme=value, for one of the document's security schemes; repeatable",
      collect,
    )
    .option(
      '--include <pattern>',
      "serve only these tools: a name, tag:NAME or 'METHOD /path', with globs; repeatable",
      collect,
    )
    .option('--exclude <pattern>', 'leave out these tools; repeatable', collect)
    .option('--read-only', 'leave out every tool that may change data')
    .option('--discovery <mode>', 'list the tools or let agents search them: auto, list or search')
    .option('--code <mode>', 'let agents run scripts that call tools: read or write')
}

// Each command is loaded when it is run, so that none waits for another's dependencies.
apiCommand('serve', 'serve a document, or the servers of a config, over MCP')
  .option('--host <host>', 'the address to listen on (default: 127.0.0.1)')
  .option('--port <port>', 'the port to listen on (default: 8080)')
  .option('--public', 'admit anyone, beyond loopback too')
  .option('--stdio', 'speak MCP on stdin and stdout, instead of HTTP')
  .option('--server <name>', 'with --stdio: which server of the config')
  .option('--console', 'serve the web console too')
  .option('--approve-writes', 'hold each write until you approve it, in your client or in the console')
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

apiCommand('call', 'call one tool, or see the request that it would send')
  .usage('<document> <tool> [json] [options]\n       ferrule call --config <file> <tool> [json] [options]')
  .argument('[tool]', "the tool's name")
  .argument('[json]', 'its arguments as a JSON object, or - to read them from stdin')
  .option('--server <name>', 'which server of the config')
  .option('--caller-header <header>', "'Name: value', for ${http_name} in the config; repeatable", collect)
  .option('--as <consumer>', "call with this consumer's rights, and not as the operator", filled)
  .option('--dry-run', 'print the request and what the rules say of it, and do not send it')
  .addOption(new Option('--json', 'print the whole MCP result').conflicts('dryRun'))
  .action(async (_document, _tool, _json, flags, command) => (await import('./call.ts')).call(command.args, flags))

apiCommand('check', 'report the flaws of a document or a config; exit 1 on errors')
  .option('--all', 'list a repeated warning at each of its places')
  .action(async (document, flags) => (await import('./check.ts')).check(document, flags))

program
  .command('lock')
  .description('pin the tools in ferrule.lock, so that new and changed ones are withheld')
  .option('-c, --config <file>', 'the config file', filled, 'ferrule.yaml')
  .action(async (flags) => (await import('./lock.ts')).lock(flags))

program
  .command('init')
  .description('write a short, commented ferrule.yaml')
  .argument('[document]', DOCUMENT, filled)
  .option('--from <file>', "instead of a document: take the MCP servers in a client's settings", filled)
  .action(async (document, flags) => (await import('./init.ts')).init(document, flags))

program
  .command('login')
  .description('connect your own account for an API that has personal credentials')
  .argument('<api>', "the API's name in the config", filled)
  .option('-c, --config <file>', 'the config file', filled, 'ferrule.yaml')
  .option('--port <port>', 'where the browser comes back to, at http://127.0.0.1:<port>/callback', '8976')
  .option('--remove', 'forget the connection')
  .action(async (api, flags) => (await import('./login.ts')).login(api, flags))

program
  .command('audit')
  .description('print the audited calls that match every filter (* matches any text)')
  .argument('[folder]', "the audit's folder", filled)
  .option('-c, --config <file>', 'a config file that names the folder', filled)
  .option('--since <time>', 'how long ago, such as 2h or 7d, or a date and time in UTC')
  .option('--until <time>', 'the same, for the end')
  .option('--consumer <name>', 'who called')
  .option('--subject <subject>', "the person's subject")
  .option('--email <email>', "the person's email")
  .option('--server <name>', 'the server that was called')
  .option('--api <name>', 'the API behind it')
  .option('--tool <name>', "the tool's name")
  .option('--method <method>', 'the HTTP method')
  .option('--path <path>', "the request's path, such as '/orders/7*'")
  .option('--outcome <outcome>', 'such as ok, error, denied, waiting, or started for a write with no outcome')
  .option('--reason <reason>', 'such as backend_timeout')
  .option('--status <status>', "the backend's status, such as '5*'")
  .option('--rule <name>', 'the rule that denied or held the call')
  .option('--approver <name>', 'who approved it')
  .option('--id <id>', "the call's id")
  .option('--parent <id>', 'the id of the script that made the call')
  .option('--json', 'print the lines as they are stored')
  .action(async (folder, flags) => (await import('./audit.ts')).audit(folder, flags))

program
  .command('key')
  .description('print a new key once, and the config lines with its hash')
  .argument('<consumer>', "the consumer's name", filled)
  .action(async (consumer) => (await import('./key.ts')).key(consumer))

// Output that cannot be written must not end a server, which has calls in flight. Each later write tries again.
let hasReportedOutput = false
process.stderr.on('error', () => {})
process.stdout.on('error', ({ code }) => {
  // A reader such as `head` may stop early.
  if (code === 'EPIPE' || hasReportedOutput) return
  hasReportedOutput = true
  console.error(`ferrule: Output is being lost, since stdout cannot be written (${code}).`)
  if (program.args[0] !== 'serve' && program.args[0] !== 'demo') process.exitCode = 1
})

try {
  await program.parseAsync()
} catch (error) {
  if (!(error instanceof FerruleError)) throw error
  for (const line of error.lines) console.error(`ferrule: ${printable(line)}`)
  process.exitCode = 1
}
