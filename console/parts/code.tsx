import type { ComponentChild, JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { isJson, layOut } from '../json.ts'

/** Longer text would make the page slow. Copying still takes all of it. */
const MOST_COLOURED = 100_000
const MOST_SHOWN = 500_000

function coloured(token: string, index: number, tokens: string[]): ComponentChild {
  if (token.startsWith('"')) return <span class={tokens[index + 1] === ': ' ? 'key' : 'string'}>{token}</span>
  return /^[\w-]/.test(token) ? <span class="literal">{token}</span> : token
}

/** Text as it is or, where it is JSON, laid out and coloured. */
export function Code({ text, isRaw = false }: { text: string; isRaw?: boolean }): JSX.Element {
  const content = useMemo(() => {
    if (isRaw || text.length > MOST_SHOWN || !isJson(text)) return text.slice(0, MOST_SHOWN)
    return text.length > MOST_COLOURED ? layOut(text).join('') : layOut(text).map(coloured)
  }, [text, isRaw])
  return (
    <>
      <pre class="code">{content}</pre>
      {text.length > MOST_SHOWN && <p class="aside">Only the start is shown. Copy it to get the whole.</p>}
    </>
  )
}
