const SECRET_NAME = /auth|token|secret|pass|cookie|credential|signature/i
const SECRET_KEY_NAME =
  /(api|access|subscription|private|signing|encryption|master|admin|licen[cs]e|app|application|client|consumer|session)[-_. ]?key/i
/** Ordinary words that hold one of the above. */
const LOOKALIKE = /author(?!i[sz])|passenger|bypass|compass|tokeni[sz]er/gi

/** A word that can be pronounced, perhaps numbered, as in `portal` and `team2`; or a short one, as in `CRM`. */
function isWord(text: string): boolean {
  return /^[a-z]{1,14}\d{0,2}$/i.test(text) && (text.length <= 4 || !/[^aeiouy]{6}|^[^aeiouy]{4}/i.test(text))
}

/** As people name things: `customer-portal`, `eu-west-1`, `ACME Sales`, `billingTeam`. Random text is none of these. */
function isPlainWords(value: string): boolean {
  const parts = value.split(/[-_.:/ ]+|(?<=[a-z]{3})(?=[A-Z][a-z]{2})/)
  const numbers = parts.filter((part) => /^\d{1,4}$/.test(part))
  const words = parts.filter((part) => isWord(part) && !/[a-z][A-Z]|[A-Z]{2}[a-z]/.test(part))
  return words.length > 0 && numbers.length <= 1 && words.length + numbers.length === parts.length
}

/**
 * Whether a header, a query parameter or an environment variable holds a secret. "Key" alone also names projects,
 * partitions and caches, so there the value decides.
 */
export function isSecret(name: string, value: string): boolean {
  if (SECRET_NAME.test(name.replace(LOOKALIKE, '')) || SECRET_KEY_NAME.test(name)) return true
  return /key/i.test(name) && !isPlainWords(value)
}
