import type { ComponentChildren, JSX } from 'preact'
import { useId } from 'preact/hooks'
import type { Field } from './fields.ts'

interface Props {
  field: Field
  value: string
  error?: string
  onChange(value: string): void
}

const MOST_ROWS = 14

export function Caption({ field, id }: { field: Field; id?: string }): JSX.Element {
  return (
    <span class="label">
      {id ? <label for={id}>{field.name}</label> : <strong>{field.name}</strong>}
      <span>{field.file ? (field.file.isList ? 'files' : 'file') : field.type}</span>
      {field.isRequired && <span class="required">required</span>}
    </span>
  )
}

/** A control under its label, over its description or its error. `children` gets the attributes that tie them together. */
export function Labelled(
  props: Pick<Props, 'field' | 'error'> & { children(ties: object): ComponentChildren },
): JSX.Element {
  const { field, error, children } = props
  const id = useId()
  const about = `${id}-about`
  return (
    <div class="field">
      <Caption field={field} id={id} />
      {children({ id, 'aria-describedby': about, 'aria-required': field.isRequired, 'aria-invalid': Boolean(error) })}
      <p id={about} class={error ? 'bad' : undefined} title={error ?? field.description}>
        {error ?? field.description}
      </p>
    </div>
  )
}

/** Enter calls, as in any form, and Shift+Enter starts a line. */
function submitOnEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing) return
  event.preventDefault()
  ;(event.currentTarget as HTMLTextAreaElement).form?.requestSubmit()
}

export function Input({ field, value, error, onChange }: Props): JSX.Element {
  const { type, options, placeholder } = field
  const onInput = (event: Event): void => onChange((event.currentTarget as HTMLInputElement).value)
  const isLong = type === 'object' || type === 'script' || field.place === 'requestBody'
  const rows = Math.min(Math.max(value.split('\n').length, isLong ? 4 : 1), MOST_ROWS)
  return (
    <Labelled field={field} error={error}>
      {(ties) =>
        options ? (
          <select {...ties} value={value} onInput={onInput}>
            <option value="">Not set</option>
            {options.map((option) => (
              <option key={option} value={option}>
                {option.startsWith('"') ? JSON.parse(option) : option}
              </option>
            ))}
          </select>
        ) : (
          // An `input` would drop the line breaks of its value.
          <textarea
            {...ties}
            class={isLong ? 'long' : undefined}
            rows={rows}
            value={value}
            placeholder={placeholder}
            spellcheck={false}
            onInput={onInput}
            onKeyDown={isLong ? undefined : submitOnEnter}
          />
        )
      }
    </Labelled>
  )
}
