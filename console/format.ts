import { formatSize, plural } from '../src/base/text.ts'
import type { AccessMethod } from './api.ts'

export { formatSize, plural }

export const WAYS_IN: Record<AccessMethod, string> = { open: 'Open', key: 'Key', oauth: 'OAuth', sign_in: 'Sign-in' }

export function formatMs(milliseconds: number): string {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(1)} s`
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`
}

export function formatClock(time: number): string {
  return new Date(time).toTimeString().slice(0, 8)
}

export function formatMoment(time: number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' })
}
