/** A flaw in a document. An error costs its operation; a warning leaves the request clear. */
export interface Diagnostic {
  severity: 'error' | 'warning'
  /** What is wrong, and the remedy. */
  message: string
  /** The message without the operation that it names, by which repeats are told. */
  kind?: string
  /** The document's objects around the flaw, innermost first. */
  nodes: unknown[]
}

export interface LocatedDiagnostic extends Omit<Diagnostic, 'nodes'> {
  /** The URL of the file. */
  url: string
  path: string[]
}

export type Warn = (message: string, node?: unknown) => void

/** Walks over a document stop here, short of the end of the stack. */
export const MAX_DEPTH = 500

/** Finds each flaw's place in one walk, so that sound documents never pay for keeping track of places. */
export function locate(diagnostics: readonly Diagnostic[], files: ReadonlyMap<string, unknown>): LocatedDiagnostic[] {
  if (diagnostics.length === 0) return []
  const wanted = new Set(diagnostics.flatMap(({ nodes }) => nodes))
  const places = new Map<unknown, { url: string; path: string[] }>()
  const path: string[] = []
  function visit(node: unknown, url: string): void {
    if (typeof node !== 'object' || node === null || path.length > MAX_DEPTH) return
    if (wanted.delete(node)) places.set(node, { url, path: [...path] })
    for (const key of Object.keys(node)) {
      path.push(key)
      visit((node as Record<string, unknown>)[key], url)
      path.pop()
    }
  }
  for (const [url, root] of files) visit(root, url)
  const top = { url: files.keys().next().value ?? '', path: [] }
  return diagnostics.map(({ nodes, ...rest }) => ({
    ...rest,
    ...(nodes.map((node) => places.get(node)).find(Boolean) ?? top),
  }))
}
