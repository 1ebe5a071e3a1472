import type { JSX } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { ToolView } from '../api.ts'
import { layOut, parseExact } from '../json.ts'
import { Choice } from '../parts/choice.tsx'
import { Notice } from '../parts/notice.tsx'
import { fieldsOf, type Schema, toArguments, toValues, type Values } from './fields.ts'
import { Input } from './input.tsx'

const MODES = ['Form', 'JSON'] as const

/** A tool's arguments as JSON text, and the editor in which they are typed: a form, or that text itself. */
export function useArguments({ definition }: ToolView): { json: string; modes: JSX.Element; editor: JSX.Element } {
  const fields = useMemo(() => fieldsOf(parseExact<{ inputSchema: Schema }>(definition).inputSchema), [definition])
  const [values, setValues] = useState<Values>(new Map())
  const [text, setText] = useState<string>()
  const [isStuck, setStuck] = useState(false)
  const json = text ?? toArguments(fields, values)

  function switchTo(mode: (typeof MODES)[number]): void {
    const held = mode === 'Form' && text !== undefined ? toValues(fields, text) : values
    setStuck(!held)
    if (!held) return
    setValues(held)
    setText(mode === 'JSON' ? (text ?? layOut(json)) : undefined)
  }

  const modes = (
    <Choice label="Editor" options={MODES} value={text === undefined ? 'Form' : 'JSON'} onChange={switchTo} />
  )
  const editor =
    text === undefined ? (
      <>
        {fields.length === 0 && <p class="muted">This tool takes no arguments.</p>}
        {fields.map((field) => (
          <Input
            key={field.name}
            field={field}
            value={values.get(field.name) ?? field.initial}
            onChange={(value) => setValues((last) => new Map(last).set(field.name, value))}
          />
        ))}
      </>
    ) : (
      <>
        <textarea
          aria-label="Arguments as JSON"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        {isStuck && <Notice tone="warn">The form cannot hold this text without changing it.</Notice>}
      </>
    )
  return { json, modes, editor }
}
