import { useEffect, useState } from 'preact/hooks'

export interface Route {
  /** The view, the server, and a tool or whatever else the view shows. */
  parts: (string | undefined)[]
  query: Record<string, string | undefined>
}

export function linkTo(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join('/')}`
}

/** Leaves no step for Back, and takes effect at once, so that a field that is kept in the address loses no keystroke. */
export function replaceAddress(hash: string): void {
  history.replaceState(null, '', hash)
  dispatchEvent(new HashChangeEvent('hashchange'))
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part)
  } catch {
    return part
  }
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const follow = (): void => setHash(location.hash)
    follow()
    addEventListener('hashchange', follow)
    return () => removeEventListener('hashchange', follow)
  }, [])
  // A link with a token takes the place of the address, and the page goes back to this one.
  useEffect(() => void (hash.startsWith('#/') && sessionStorage.setItem('route', hash)), [hash])
  const [path = '', query] = hash.split('?')
  return { parts: path.split('/').slice(1).map(decoded), query: Object.fromEntries(new URLSearchParams(query)) }
}
