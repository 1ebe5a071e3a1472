import type { JSX } from 'preact'
import type { Transcript } from '../api.ts'
import { formatSize } from '../format.ts'
import { isJson } from '../json.ts'
import { Badge } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'
import { Code } from '../parts/code.tsx'
import { Copy } from '../parts/copy.tsx'
import { Notice } from '../parts/notice.tsx'
import { Block, type ContentBlock } from './block.tsx'

interface Props {
  step: number
  tool: string
  answer: NonNullable<Transcript['answer']>
  isRaw: boolean
}

interface Response {
  result?: { content: ContentBlock[]; structuredContent?: object; isError?: boolean }
  error?: { code: number; message: string }
}

/** Formatted, it is the content that a model reads. Raw, it is the whole JSON-RPC response. */
export function Result({ step, tool, answer, isRaw }: Props): JSX.Element {
  // A mask in the place of a number leaves no JSON.
  const { result, error }: Response = isJson(answer.message) ? JSON.parse(answer.message) : {}
  const verdict =
    error || result?.isError ? (
      <Badge tone="bad">{error ? `Error ${error.code}` : 'isError'}</Badge>
    ) : (
      <Badge tone="good">{result?.structuredContent ? 'Structured' : 'Success'}</Badge>
    )
  const blocks = result?.content ?? [{ type: 'text', text: error?.message ?? answer.message }]
  return (
    <Card
      step={step}
      title="Tool result"
      note={formatSize(new Blob([answer.message]).size)}
      action={<Copy what="the result" text={answer.message} />}
    >
      {answer.hadSecret && (
        <Notice tone="warn">
          The backend put a secret in its answer. It is masked here, but an agent would get it.
        </Notice>
      )}
      <p class="start-line">{verdict}</p>
      {isRaw ? (
        <Code text={answer.message} isRaw />
      ) : (
        blocks.map((block, index) => <Block key={index} block={block} name={tool} />)
      )}
    </Card>
  )
}
