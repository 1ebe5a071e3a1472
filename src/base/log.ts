export type Log = Record<'info' | 'warn' | 'error', (message: string, fields?: object) => void>
