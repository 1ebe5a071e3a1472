import { figure, formatTable, type Row } from '../support/table.ts'

export type Scenarios = Record<string, () => Promise<void>>

const tables = {
  load: { title: 'Under load', rows: [] as Row[] },
  launch: { title: "GitHub's description, from launch to the first list", rows: [] as Row[] },
  targets: { title: 'Targets, as Ferrule ÷ the peer', rows: [] as Row[] },
  paths: { title: "Ferrule's other paths", rows: [] as Row[] },
  waits: { title: 'Single waits', rows: [] as Row[] },
}

export function report(table: keyof typeof tables, row: Row): void {
  tables[table].rows.push(row)
}

export function times(ratio: number): string {
  return `${figure(ratio, 2)}×`
}

export function percent(share: number): string {
  return `${figure(share * 100)}%`
}

export function printReport(): void {
  for (const { title, rows } of Object.values(tables)) {
    if (rows.length > 0) console.log(`\n${title}\n\n${formatTable(rows)}`)
  }
}
