import { SHORT } from './json-scan.ts'
import { bytesToWire, type Wire, wireToBytes } from './wire.ts'

type Piece = Wire | Buffer

/** Finished JSON whose long parts are kept apart and written in turn, since joining them costs as much as sending. */
export type Spliced = Wire | readonly Piece[]

/** Short bytes are copied, and long ones kept. */
export function bytesToSpliced(json: Buffer): Spliced {
  return json.length > SHORT ? [json] : bytesToWire(json)
}

/** Fills an ASCII template with finished JSON. */
export function splice(template: TemplateStringsArray, ...parts: Spliced[]): Spliced {
  let pieces: Piece[] | undefined
  let text = template[0] as Wire
  for (let index = 0; index < parts.length; index += 1) {
    const part = parts[index] as Spliced
    if (typeof part === 'string' && part.length <= SHORT) text = (text + part) as Wire
    else {
      pieces ??= []
      for (const piece of piecesOf(part)) {
        if (typeof piece === 'string' && piece.length <= SHORT) text = (text + piece) as Wire
        else {
          pieces.push(text, piece)
          text = '' as Wire
        }
      }
    }
    text = (text + template[index + 1]) as Wire
  }
  return pieces ? [...pieces, text] : text
}

function piecesOf(json: Spliced): readonly Piece[] {
  return typeof json === 'string' ? [json] : json
}

export function sizeOf(json: Spliced): number {
  return typeof json === 'string' ? json.length : json.reduce((size, piece) => size + piece.length, 0)
}

export function joined(json: Spliced): Wire {
  if (typeof json === 'string') return json
  return json.map((piece) => (typeof piece === 'string' ? piece : bytesToWire(piece))).join('') as Wire
}

export function splicedToBytes(json: Spliced): Buffer {
  return wireToBytes(joined(json))
}
