// Guesses at operations whose method misleads. They are only shown to the operator, and never change a tool.
import type { ApiTool } from '../core/source.ts'

const READ_WORD = /^(search|query|filter|list|find|lookup|get|fetch|read|retrieve|describe|count|aggregate)$/
const WRITE_WORD =
  /^(create|creates|add|adds|new|save|saves|set|put|update|updates|edit|delete|deletes|remove|removes|clear|mark|marks|import|upload|start|stop|cancel|run|execute|send|register|insert|upsert|replace|modify|submit|assign|move|copy|enable|disable|reset|rename|rebuild|reindex|generate|subscribe|token|graphql|sql)$/
const ACTION_WORD =
  /^(exec|attach|portforward|proxy|execute|delete|remove|destroy|kill|purge|flush|logout|restart|reboot|shutdown|reset|start|stop|trigger|send|enable|disable|cancel|revoke|unsubscribe)$/

function wordsOf(text: string): string[] {
  return (text.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase())
}

/** The words of the path's last segment, or its custom method, as in `/books:batchGet`. A variable has none. */
function lastWords(path: string): string[] {
  const last =
    path
      .replace(/[?#].*|\/$/g, '')
      .split(/[/:]/)
      .at(-1) ?? ''
  return wordsOf(last.replace(/\{[^}]*\}|\.json$/g, ''))
}

function looksLikeRead({ origin: { name, route }, description }: ApiTool): boolean {
  if (route?.method !== 'POST') return false
  const [named, last, [verb = '']] = [wordsOf(name), lastWords(route.path), wordsOf(description.slice(0, 40))]
  if ([...named, ...last, verb].some((word) => WRITE_WORD.test(word))) return false
  // "Read" at the end of a path is mostly a mark on a message, and a "list" or "filter" in a longer name is a noun.
  const isNamedSo = READ_WORD.test(named[0] ?? '') && !/^(list|filter|query)$/.test(named[0] ?? '')
  return (
    isNamedSo ||
    last.includes('search') ||
    (last.length <= 2 && READ_WORD.test(last.at(-1) ?? '') && last.at(-1) !== 'read')
  )
}

function looksLikeAction({ origin: { name, route } }: ApiTool): boolean {
  if (route?.method !== 'GET') return false
  const last = lastWords(route.path.replace(/(?<=\/proxy)\/\{[^}]*\}$/, ''))
  return (last.length === 1 && ACTION_WORD.test(last[0] as string)) || ACTION_WORD.test(wordsOf(name)[0] ?? '')
}

export interface Suggestions {
  /** POSTs that count as writes, and seem only to read. */
  reads: ApiTool[]
  /** GETs that count as reads, and seem to act. */
  actions: ApiTool[]
}

/** A tool whose `read_only` the config states is left out. */
export function suggestionsFor(tools: Iterable<ApiTool>): Suggestions {
  const undecided = [...tools].filter(({ settings }) => settings.read_only === undefined)
  return { reads: undecided.filter(looksLikeRead), actions: undecided.filter(looksLikeAction) }
}
