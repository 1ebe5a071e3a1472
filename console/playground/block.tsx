import type { JSX } from 'preact'
import { formatSize } from '../format.ts'
import { Code } from '../parts/code.tsx'

/** One of MCP's content blocks. */
export interface ContentBlock {
  type: string
  text?: string
  data?: string
  mimeType?: string
  resource?: { text?: string; blob?: string; mimeType?: string }
}

const BYTES = 'application/octet-stream'

/** The file is never opened as its own type, in which a script could run with the console's origin. */
function saveAs(name: string, base64: string): void {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))
  const href = URL.createObjectURL(new Blob([bytes], { type: BYTES }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  URL.revokeObjectURL(href)
}

function Bytes({ name, type, base64 }: { name: string; type: string; base64: string }): JSX.Element {
  const [, kind, subtype = ''] = /^(\w+)\/(?:x-)?([\w.-]+)/.exec(type) ?? []
  const extension = /^[a-z\d]{2,4}$/.test(subtype) ? subtype : 'bin'
  const source = `data:${type.split(';', 1)[0]};base64,${base64}`
  return (
    <figure class="bytes">
      {kind === 'image' && <img src={source} alt={`The result of ${name}`} />}
      {/* biome-ignore lint/a11y/useMediaCaption: a backend's audio comes with none */}
      {kind === 'audio' && <audio src={source} controls />}
      <figcaption>
        {type}, {formatSize(Math.floor((base64.replace(/=+$/, '').length * 3) / 4))}
        <button type="button" class="quiet" onClick={() => saveAs(`${name}.${extension}`, base64)}>
          Save
        </button>
      </figcaption>
    </figure>
  )
}

/** `name` is that of the file, if the block is saved. */
export function Block({ block, name }: { block: ContentBlock; name: string }): JSX.Element {
  const { text, data, resource, mimeType = resource?.mimeType ?? BYTES } = block
  const base64 = data ?? resource?.blob
  if (typeof base64 === 'string') return <Bytes name={name} type={String(mimeType)} base64={base64} />
  const shown = text ?? resource?.text
  return <Code text={typeof shown === 'string' ? shown : JSON.stringify(block)} />
}
