import type { JSX } from 'preact'

interface Props<T> {
  label: string
  options: readonly T[]
  value: T
  onChange(value: NoInfer<T>): void
  look?: 'switch' | 'tabs'
}

/** A row of buttons, of which one is on. */
export function Choice<T extends string>({ label, options, value, onChange, look = 'switch' }: Props<T>): JSX.Element {
  return (
    <fieldset class={look} aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </fieldset>
  )
}
