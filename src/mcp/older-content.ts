// A client refuses a whole result for one block of a kind that its revision lacks.
import { parseWire } from '../json/members.ts'
import { joined, type Spliced } from '../json/splice.ts'
import { arrayOf, objectOf, printJson } from '../json/value.ts'
import { toWire } from '../json/wire.ts'
import { hasAudio, hasLinks } from './revisions.ts'

/** Audio becomes a resource with the same bytes, and a link its JSON as text. A client that states no revision may be new. */
export function contentFor(revision: string | undefined, content: Spliced): Spliced {
  if (revision === undefined || hasLinks(revision)) return content
  const json = joined(content)
  if (!json.includes('"type":"resource_link"') && (hasAudio(revision) || !json.includes('"type":"audio"')))
    return content
  const blocks = arrayOf(parseWire(json)).map((block) => {
    const { type, mimeType, data } = objectOf(block)
    if (type === 'resource_link') return { type: 'text', text: printJson(block) }
    if (type !== 'audio' || hasAudio(revision)) return block
    return { type: 'resource', resource: { uri: 'ferrule:response-body', mimeType, blob: data } }
  })
  return toWire(blocks)
}
