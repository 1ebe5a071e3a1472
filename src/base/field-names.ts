// The ways in which lenient backends read the name of a field.

/** Go's JSON reader also takes the Kelvin sign for "k" and the long s for "s". */
export function foldCase(name: string): string {
  return name.toUpperCase().toLowerCase()
}

/** In a form or a query, `a[b]` sets `a`. */
export function baseName(name: string): string {
  const bracket = name.indexOf('[')
  return foldCase(bracket > 0 ? name.slice(0, bracket) : name)
}
