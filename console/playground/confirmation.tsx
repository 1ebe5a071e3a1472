import type { JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import type { Transcript } from '../api.ts'
import { withShortFiles } from '../json.ts'
import { Code } from '../parts/code.tsx'
import { RequestLine } from './http.tsx'

interface Props {
  transcript: Transcript
  /** As JSON. They stand in for a body that is not text, and for a call that is no one request. */
  args: string
  files: string[]
  onAnswer(isConfirmed: boolean): void
}

/** Cancel has the focus, so that a second press of Enter sends nothing. */
export function Confirmation({ transcript: { exchanges, rules = [] }, args, files, onAnswer }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => dialog.current?.showModal(), [])
  const request = exchanges[0]?.request
  const { code } = request ? {} : JSON.parse(args)
  const body = request?.size === 0 ? undefined : (request?.text ?? code ?? withShortFiles(args))
  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      onClose={({ currentTarget }) => onAnswer(currentTarget.returnValue === 'send')}
    >
      <h2 id="question">Send this write?</h2>
      <p class="muted">It goes to the real backend with the gateway's credentials, and may change data.</p>
      {files.length > 0 && <p>It uploads {files.join(', ')}.</p>}
      {rules.map((rule) => (
        <p key={rule}>The rule {rule}</p>
      ))}
      <div class="subject">
        {request && <RequestLine request={request} />}
        {body && <Code text={body} />}
      </div>
      <footer>
        <button type="button" autofocus onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class="primary" onClick={() => dialog.current?.close('send')}>
          Send
        </button>
      </footer>
    </dialog>
  )
}
