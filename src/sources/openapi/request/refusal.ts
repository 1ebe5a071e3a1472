import { FerruleError } from '../../../base/error.ts'

/** The error for an argument that cannot go into a request. `complaint` follows the argument's name. */
export function badArgument(name: string, complaint: string): FerruleError {
  return new FerruleError('invalid_arguments', `${name} ${complaint}.`)
}

/** The refusal of a name that was likely meant to be a declared one. Sending it unchecked is no remedy. */
export class MisnamedArgument extends FerruleError {
  constructor(message: string) {
    super('invalid_arguments', message)
  }
}
