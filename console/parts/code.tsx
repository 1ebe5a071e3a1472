import type { ComponentChild, JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { isJson, layOut } from '../json.ts'

/** Longer text would make the page slow. Copying still takes all of it. */
const MOST_COLOURED = 100_000
const MOST_SHOWN = 500_000

const VALUE = /("(?:[^"\\]+|\\.)*":?|[\w.+-]+)/

/** Splitting at values leaves them at the odd places. */
function coloured(part: string, index: number): ComponentChild {
  if (index % 2 === 0) return part
  return <span class={part.endsWith(':') ? 'key' : part.startsWith('"') ? 'string' : 'literal'}>{part}</span>
}

/** A line that wraps goes on under its own indentation. */
function line(text: string): JSX.Element {
  return <div style={{ '--indent': text.search(/\S/) }}>{text.split(VALUE).map(coloured)}</div>
}

/** Text as it is or, where it is JSON, laid out and coloured. */
export function Code({ text, isRaw = false }: { text: string; isRaw?: boolean }): JSX.Element {
  const content = useMemo(() => {
    if (isRaw || text.length > MOST_SHOWN || !isJson(text)) return text.slice(0, MOST_SHOWN)
    return text.length > MOST_COLOURED ? layOut(text) : layOut(text).split('\n').map(line)
  }, [text, isRaw])
  return (
    <>
      <div class="code">{content}</div>
      {text.length > MOST_SHOWN && <p class="aside">Only the start is shown. Copy it to get the whole.</p>}
    </>
  )
}
