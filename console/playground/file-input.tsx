import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { formatSize } from '../format.ts'
import type { Field, FileForm } from './fields.ts'
import { Labelled } from './input.tsx'

interface Props {
  field: Field
  form: FileForm
  value: string
  /** Of the files that were picked. */
  names: string | undefined
  error?: string
  maxRequestSize: number
  onChange(value: string, names: string): void
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(String(reader.result).split(';base64,')[1] ?? '')
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(file)
  })
}

async function argumentFor(file: File, { members }: FileForm): Promise<unknown> {
  const data = await base64Of(file)
  const known: Record<string, string> = {
    data,
    filename: file.name,
    contentType: file.type || 'application/octet-stream',
  }
  return members.length > 0 ? Object.fromEntries(members.map((name) => [name, known[name]])) : data
}

export function FileInput({ field, form, value, names, error, maxRequestSize, onChange }: Props): JSX.Element {
  const [failure, setFailure] = useState<string>()

  async function pick({ currentTarget: input }: { currentTarget: HTMLInputElement }): Promise<void> {
    const files = Array.from(input.files ?? [])
    input.value = ''
    const room = (maxRequestSize * 3) / 4
    if (files.reduce((sum, { size }) => sum + size, 0) > room) {
      return setFailure(`A call has room for ${formatSize(room)} of files, in base64 (max_request_size).`)
    }
    const picked = await Promise.all(files.map((file) => argumentFor(file, form))).catch(() => undefined)
    setFailure(picked ? undefined : 'The file cannot be read.')
    if (!picked?.length) return
    const pickedNames = files.map(({ name, size }) => `${name} (${formatSize(size)})`)
    onChange(JSON.stringify(form.isList ? picked : picked[0]), pickedNames.join(', '))
  }

  return (
    <Labelled field={field} error={failure ?? error}>
      {(ties) => (
        <div class="file">
          <input {...ties} type="file" multiple={form.isList} onChange={pick} />
          <span>{value ? names || `${formatSize(value.length)} of JSON` : 'No file'}</span>
          {value && (
            <button type="button" class="quiet" onClick={() => onChange('', '')}>
              Remove<span class="unseen"> {field.name}</span>
            </button>
          )}
        </div>
      )}
    </Labelled>
  )
}
