import { type Wire, wireToBytes } from './wire.ts'

/** Finished JSON whose long parts are kept apart and written in turn, since joining them costs as much as sending. */
export type Spliced = Wire | readonly Wire[]

/** A part up to this size is joined to its neighbours. */
const SHORT = 16 * 1024

/** Fills an ASCII template with finished JSON. */
export function splice(template: readonly string[], ...parts: Spliced[]): Spliced {
  const pieces: string[] = []
  let text = template[0] as string
  const add = (piece: Wire): void => {
    if (piece.length <= SHORT) text += piece
    else {
      pieces.push(text, piece)
      text = ''
    }
  }
  for (let index = 0; index < parts.length; index += 1) {
    const part = parts[index] as Spliced
    if (typeof part === 'string') add(part)
    else part.forEach(add)
    text += template[index + 1]
  }
  return (pieces.length > 0 ? [...pieces, text] : text) as Spliced
}

export function spliceArray(items: readonly Spliced[]): Spliced {
  const template = ['[', ...items.slice(1).map(() => ','), ']']
  return splice(template, ...items)
}

export function sizeOf(json: Spliced): number {
  return typeof json === 'string' ? json.length : json.reduce((size, piece) => size + piece.length, 0)
}

export function joined(json: Spliced): Wire {
  return typeof json === 'string' ? json : (json.join('') as Wire)
}

export function splicedToBytes(json: Spliced): Buffer {
  return wireToBytes(joined(json))
}
