import { render } from 'preact'
import { takeToken } from './api.ts'
import { App } from './app.tsx'
import './styles/theme.css'
import './styles/shell.css'
import './styles/parts.css'
import './styles/tools.css'
import './styles/playground.css'
import './styles/pages.css'

takeToken()
// A new link that is pasted into an open tab may differ only in its fragment, which loads nothing by itself.
addEventListener('hashchange', () => takeToken() && location.reload())
render(<App />, document.body)
