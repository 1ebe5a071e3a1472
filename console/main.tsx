import { render } from 'preact'
import { App } from './app.tsx'
import { shareToken, takeToken } from './token.ts'
import './styles/theme.css'
import './styles/shell.css'
import './styles/parts.css'
import './styles/tools.css'
import './styles/playground.css'
import './styles/pages.css'
import './styles/traffic.css'

takeToken()
// A new link that is pasted into an open tab may differ only in its fragment, which loads nothing by itself.
addEventListener('hashchange', () => takeToken() && location.reload())
shareToken().then(() => render(<App />, document.body))
