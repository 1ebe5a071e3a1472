/** Cells by the heading of their column. */
export type Row = Record<string, string>

export function figure(value: number, decimals = 0): string {
  return value.toLocaleString('en-US', { minimumFractionDigits: decimals, maximumFractionDigits: decimals })
}

/** A Markdown table that also lines up in a terminal. Figures are set to the right, and empty columns left out. */
export function formatTable(rows: Row[]): string {
  const headings = [...new Set(rows.flatMap(Object.keys))].filter((heading) => rows.some((row) => row[heading]))
  const columns = headings.map((heading) => {
    const cells = rows.map((row) => row[heading] ?? '')
    const width = Math.max(3, heading.length, ...cells.map((cell) => cell.length))
    const isFigures = cells.every((cell) => /^[\d,.×%]*$/.test(cell))
    const rule = isFigures ? ':'.padStart(width, '-') : '-'.repeat(width)
    return [heading, rule, ...cells].map((cell) => (isFigures ? cell.padStart(width) : cell.padEnd(width)))
  })
  const line = (_: unknown, index: number): string => `| ${columns.map((column) => column[index]).join(' | ')} |`
  return Array.from({ length: rows.length + 2 }, line).join('\n')
}
