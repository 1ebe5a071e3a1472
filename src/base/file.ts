import { readFile } from 'node:fs/promises'
import { causeCodeOf, FerruleError } from './error.ts'

const REASONS: Record<string, string> = {
  ENOENT: 'There is no such file. Check the path.',
  EISDIR: 'This is a folder. Give the file in it.',
  EACCES: 'There is no permission to read this file.',
}

export function unreadable(name: string, cause: unknown): FerruleError {
  const code = causeCodeOf(cause) ?? ''
  return new FerruleError('invalid_usage', REASONS[code] ?? `This file cannot be read (${code}).`, { at: name, cause })
}

/** Reads a file that a user named; an error calls it by `name`. */
export function readNamedFile(path: string, name: string): Promise<Buffer> {
  return readFile(path).catch((cause) => Promise.reject(unreadable(name, cause)))
}
