import type { JSX } from 'preact'
import { describeCost } from '../../src/base/text.ts'
import type { ToolView } from '../api.ts'
import { parseExact, printExact } from '../json.ts'
import { Badge, Method } from '../parts/badge.tsx'
import { Card } from '../parts/card.tsx'
import { Code } from '../parts/code.tsx'
import { Copy } from '../parts/copy.tsx'
import { Facts } from '../parts/facts.tsx'

export function Heading({ tool }: { tool: ToolView }): JSX.Element {
  return (
    <header class="heading">
      <div class="title">
        <h1>{tool.name}</h1>
        {tool.isReadOnly ? <Badge>Read-only</Badge> : <Badge tone="warn">May change data</Badge>}
        {tool.scopes.map((scope) => (
          <Badge key={scope}>Scope: {scope}</Badge>
        ))}
      </div>
      <p>
        {tool.route && (
          <code>
            <Method name={tool.route.method} /> {tool.route.path}
          </code>
        )}
        {tool.summary !== `${tool.route?.method} ${tool.route?.path}` && <span>{tool.summary}</span>}
      </p>
      {tool.rules.map(({ label, condition, effects }) => (
        <p key={label} class="rule">
          <Badge tone="warn">{label}</Badge>
          {condition && <code>When {condition}</code>}
          <span>{effects.join(' ')}</span>
        </p>
      ))}
    </header>
  )
}

function Schema({ title, schema, absence }: { title: string; schema: unknown; absence?: string }): JSX.Element {
  const text = printExact(schema)
  return (
    <Card title={title} action={text && <Copy what={`the ${title.toLowerCase()}`} text={text} />}>
      {text ? <Code text={text} /> : <p class="aside">{absence}</p>}
    </Card>
  )
}

/** The tool as an agent is told of it. */
export function Definition({ tool }: { tool: ToolView }): JSX.Element {
  const { inputSchema, outputSchema, annotations } = parseExact<Record<string, unknown>>(tool.definition)
  const facts = {
    Size: describeCost(tool.size),
    'Called through': tool.via,
    API: tool.api,
    'Operation ID': tool.operationId,
    Tags: tool.tags.join(', '),
    Annotations: Object.entries(annotations ?? {})
      .map(([hint, value]) => `${hint}: ${value}`)
      .join(', '),
  }
  return (
    <div class="section definition">
      <Card title="Description">
        <p class="prose">{tool.description}</p>
      </Card>
      <Card title="Details" action={<Copy what="the definition" text={tool.definition} />}>
        <Facts facts={facts} />
      </Card>
      <Schema title="Input schema" schema={inputSchema} />
      <Schema
        title="Output schema"
        schema={outputSchema}
        absence={`It has none.${tool.route ? " Its result is the answer's status, headers and data, as text." : ''}`}
      />
    </div>
  )
}
