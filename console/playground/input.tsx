import type { JSX } from 'preact'
import { useId } from 'preact/hooks'
import { isJson } from '../json.ts'
import type { Field } from './fields.ts'

interface Props {
  field: Pick<Field, 'name' | 'type'> & Partial<Field>
  value: string
  onChange(value: string): void
}

export function Input({ field, value, onChange }: Props): JSX.Element {
  const { name, type, isRequired, description, options, isText, placeholder } = field
  const id = useId()
  const isLarge = type === 'object' || name === 'requestBody'
  const isMalformed = value !== '' && (type === 'array' || (isLarge && !isText)) && !isJson(value)
  const shared = {
    id,
    value,
    'aria-describedby': `${id}-about`,
    'aria-required': isRequired,
    'aria-invalid': isMalformed,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  }
  return (
    <div class="field">
      <div class="label">
        <label for={id}>{name}</label>
        <span>{type}</span>
        {isRequired && <span class="required">required</span>}
      </div>
      {options ? (
        <select {...shared}>
          <option value="">Not set</option>
          {options.map((option) => (
            <option key={option} value={option}>
              {option.startsWith('"') ? JSON.parse(option) : option}
            </option>
          ))}
        </select>
      ) : isLarge ? (
        <textarea {...shared} placeholder={placeholder} spellcheck={false} />
      ) : (
        <input {...shared} placeholder={placeholder} spellcheck={false} autocomplete="off" />
      )}
      <p id={`${id}-about`} class={isMalformed ? 'bad' : undefined} title={description}>
        {isMalformed ? 'This is not valid JSON.' : description}
      </p>
    </div>
  )
}
