import { useEffect, useState } from 'preact/hooks'

/** Server and tool names need no escaping in a URL. */
export function linkTo(...parts: string[]): string {
  return `#/${parts.join('/')}`
}

/** The parts of the address: view, server and tool. */
export function useRoute(): (string | undefined)[] {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const follow = (): void => setHash(location.hash)
    addEventListener('hashchange', follow)
    return () => removeEventListener('hashchange', follow)
  }, [])
  return hash.split('/').slice(1)
}
