import { FerruleError } from '../../../base/error.ts'

/** The error for an argument that cannot go into a request. `complaint` follows the argument's name. */
export function badArgument(name: string, complaint: string): FerruleError {
  return new FerruleError('invalid_arguments', `${name} ${complaint}.`)
}
