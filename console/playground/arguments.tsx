import type { JSX } from 'preact'
import { useId, useState } from 'preact/hooks'
import { syntaxErrorIn } from '../json.ts'
import { argumentsOf, type Draft, isFilled, syntaxErrorOf } from './draft.ts'
import { allFields, type Field } from './fields.ts'
import { FileInput } from './file-input.tsx'
import { Caption, Input } from './input.tsx'

interface Props {
  fields: Field[]
  draft: Draft
  maxRequestSize: number
  /** The gateway's complaint, and the field that it names. */
  fault?: { field: Field; message: string }
  onChange(change: (draft: Draft) => Draft): void
}

/** The body and what is required start open. The rest of a large schema is drawn only when it is asked for. */
function Group({ field, ...props }: Props & { field: Field }): JSX.Element {
  const { fields, draft, fault } = props
  const [isOpen, setOpen] = useState(field.isRequired || field.place === 'requestBody' || isFilled(field, draft.values))
  const isShown = isOpen || allFields([field]).some(({ key }) => key === fault?.field.key)
  return (
    <details class="field" open={isShown} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Caption field={field} />
      </summary>
      {fault?.field.key === field.key && <p class="bad">{fault.message}</p>}
      <fieldset aria-label={field.name}>{isShown && <Form {...props} fields={fields} />}</fieldset>
    </details>
  )
}

function Form(props: Props): JSX.Element[] {
  const { fields, draft, fault, onChange } = props
  return fields.map((field) => {
    const { key, members, file } = field
    if (members) return <Group key={key} {...props} field={field} fields={members} />
    const set = (typed: string, names = ''): void =>
      onChange((last) => ({
        ...last,
        text: undefined,
        values: { ...last.values, [key]: typed },
        files: file ? { ...last.files, [key]: names } : last.files,
      }))
    const value = draft.values[key] ?? ''
    const error = syntaxErrorOf(field, value) ?? (fault?.field.key === key ? fault.message : undefined)
    const shared = { field, value, error, onChange: set }
    return file ? (
      <FileInput key={key} {...shared} form={file} names={draft.files[key]} maxRequestSize={props.maxRequestSize} />
    ) : (
      <Input key={key} {...shared} />
    )
  })
}

function JsonEditor({ fields, draft, onChange }: Props): JSX.Element {
  const id = useId()
  const text = argumentsOf(draft, fields)
  const error = syntaxErrorIn(text)
  return (
    <div class="field">
      <textarea
        class="long"
        aria-label="Arguments as JSON"
        aria-describedby={id}
        aria-invalid={Boolean(error)}
        rows={12}
        spellcheck={false}
        value={text}
        onInput={({ currentTarget: { value } }) => onChange((last) => ({ ...last, text: value }))}
      />
      <p id={id} class="bad">
        {error}
      </p>
    </div>
  )
}

export function Arguments(props: Props): JSX.Element {
  if (props.draft.editor === 'JSON') return <JsonEditor {...props} />
  return props.fields.length > 0 ? <Form {...props} /> : <p class="muted">This tool takes no arguments.</p>
}
