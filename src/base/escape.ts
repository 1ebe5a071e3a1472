/**
 * Compiles the replacement of some ASCII characters by ASCII text. It goes over the bytes once, where `replace` takes
 * half a second on a few megabytes that consist of such characters.
 */
export function escaper(replacements: Record<string, string>): (text: string) => string {
  const table = Array.from({ length: 256 }, (_, byte) => replacements[String.fromCharCode(byte)])
  const chars = Object.keys(replacements)
  const longest = Math.max(1, ...Object.values(replacements).map(({ length }) => length))
  return (text) => {
    if (!chars.some((char) => text.includes(char))) return text
    const input = Buffer.from(text)
    const output = Buffer.allocUnsafe(input.length * longest)
    let size = 0
    for (let at = 0; at < input.length; at += 1) {
      const byte = input[at] as number
      const replacement = table[byte]
      if (replacement === undefined) output[size++] = byte
      else for (let index = 0; index < replacement.length; index += 1) output[size++] = replacement.charCodeAt(index)
    }
    return output.toString('utf8', 0, size)
  }
}
