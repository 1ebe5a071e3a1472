import { type CannedReply, json } from '../../support/backend.ts'
import { documentOf } from '../../support/openapi.ts'

const bytes = (type: string, base64: string) => ({
  headers: { 'content-type': type },
  body: Buffer.from(base64, 'base64'),
})

/** What the REST backend answers for each tool that the suite calls. */
export const REPLIES: Record<string, CannedReply> = {
  test_simple_text: { headers: { 'content-type': 'text/plain' }, body: 'Some text.' },
  test_image_content: bytes('image/png', 'iVBORw0KGgo='),
  test_audio_content: bytes('audio/wav', 'UklGRg=='),
  test_embedded_resource: bytes('application/pdf', 'JVBERi0='),
  test_error_handling: json({ error: 'It failed.' }, 500),
  test_logging_tool: json({}),
  test_trigger_tool_change: json({}),
}

/** An operation for each of them. Another `edition` changes the tool list. */
export function fixtureDocument(edition: number) {
  const operations = Object.keys(REPLIES).map((name) => [
    `POST /${name}`,
    { operationId: name, summary: `Edition ${edition} of ${name}.` },
  ])
  return documentOf(Object.fromEntries(operations))
}
