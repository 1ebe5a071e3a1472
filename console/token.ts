// The console's token. It is kept for one tab, and never in the address.

const WAIT_FOR_TABS_MS = 300

export function currentToken(): string | null {
  return sessionStorage.getItem('token')
}

/** Moves the token from the address to this tab's storage, and says whether there was one. A route may follow it. */
export function takeToken(): boolean {
  const [, token, route] = /^#token=([\w-]+)(\/.*)?/.exec(location.hash) ?? []
  if (!token) return false
  sessionStorage.setItem('token', token)
  history.replaceState(null, '', `/${route ? `#${route}` : (sessionStorage.getItem('route') ?? '')}`)
  return true
}

/** The link to an approval has no token and opens in a new tab, which gets it from a tab of the same origin. */
export async function shareToken(): Promise<void> {
  const tabs = new BroadcastChannel('token')
  tabs.onmessage = ({ data }: MessageEvent<string | null>) => {
    if (data && !currentToken()) sessionStorage.setItem('token', data)
    else if (!data && currentToken()) tabs.postMessage(currentToken())
  }
  if (currentToken()) return
  tabs.postMessage(null)
  await new Promise((resolve) => setTimeout(resolve, WAIT_FOR_TABS_MS))
}
