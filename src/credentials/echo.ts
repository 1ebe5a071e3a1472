import { percentEncode } from '../base/http.ts'
import { lazy } from '../base/lazy.ts'
import { escapeRegExp } from '../base/text.ts'

/** A character that some writer of JSON, URLs or HTML escapes. */
const SIGN = /[^\w.-]/gu
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' }

function inEitherCase(hex: string): string {
  return hex.replace(/[a-f]/gi, (digit) => `[${digit.toLowerCase()}${digit.toUpperCase()}]`)
}

/** A pattern for the ways to write a sign. Text that is quoted inside other text is escaped twice. */
function spellingsOf(sign: string): string {
  const code = sign.codePointAt(0) as number
  const hex = code.toString(16)
  const percent = code < 0x80 ? `%${hex.padStart(2, '0')}` : percentEncode(sign)
  const inJson = sign === '/' ? '\\/' : JSON.stringify(sign).slice(1, -1)
  const spellings = [
    inEitherCase(percent).replaceAll('%', '%(?:25)?'),
    `\\\\{1,2}u${inEitherCase(hex.padStart(4, '0'))}`,
    inJson !== sign && `\\\\{1,3}${escapeRegExp(inJson.slice(1))}`,
    `&#(?:0*${code}|x0*${inEitherCase(hex)});`,
    ENTITIES[sign] && `&${ENTITIES[sign]};`,
    sign === ' ' && '\\+',
    escapeRegExp(sign),
  ]
  return `(?:${spellings.filter(Boolean).join('|')})`
}

/** A secret as a backend may repeat it. Writers differ in which signs they escape, so each is matched by itself. */
export interface Echo {
  /** The longest part that is always written as it is. A text without it does not hold the secret. */
  core: string
  pattern(): RegExp
}

export function echoOf(secret: string): Echo {
  const core = secret.split(SIGN).reduce((longest, part) => (part.length > longest.length ? part : longest))
  const spell = (character: string): string => (character === '.' ? '\\.' : spellingsOf(character))
  return { core, pattern: lazy(() => new RegExp(secret.replace(/[^\w-]/gu, spell), 'g')) }
}
