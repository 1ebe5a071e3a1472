/** One way to write one parameter, or one field of a form. */
export interface Way {
  in: string
  name: string
  style?: string
  explode?: boolean
  allowReserved?: boolean
  content?: object
  /** These two are Swagger 2.0's. */
  type?: string
  collectionFormat?: string
}

export const JSON_CONTENT = { 'application/json': { schema: {} } }

export const isObject = (value: unknown): value is object => typeof value === 'object' && !Array.isArray(value)
export const textsOf = (value: unknown) => (isObject(value) ? Object.entries(value).flat() : [value].flat()).map(String)
const hasOddKey = (value: unknown) => isObject(value) && /[^\w.~-]/.test(Object.keys(value).join(''))

interface Difference {
  rule: string
  applies(way: Way, value: unknown): boolean | undefined
  /** A case of it, and what the rule makes of that. */
  example: [Partial<Way>, value: unknown, written: string]
}

/** Where swagger-client departs from the specification. Section names are those of OpenAPI 3.2. */
export const DIFFERENCES: Difference[] = [
  {
    rule: 'Style Examples: a label that is not exploded has commas between its members',
    applies: ({ style, explode }, value) => style === 'label' && !explode && typeof value === 'object',
    example: [{ in: 'path', style: 'label' }, ['a', 'b'], '/.a,b'],
  },
  {
    rule: "Style Examples: a delimited object has the style's delimiter, and not a comma",
    applies: ({ style }, value) => style?.endsWith('Delimited') && isObject(value),
    example: [{ in: 'query', style: 'spaceDelimited' }, { a: 1 }, '?p=a%201'],
  },
  {
    rule: 'Style Examples: the empty string is not undefined, so it is sent',
    applies: (way, value) => value === '' && /query|formData/.test(way.in),
    example: [{ in: 'query' }, '', '?p='],
  },
  {
    rule: 'RFC 6570, 3.2.7: an empty matrix value has no equals sign',
    applies: ({ style }, value) => style === 'matrix' && textsOf(value).includes(''),
    example: [{ in: 'path', style: 'matrix', explode: true }, ['a', ''], '/;p=a;p'],
  },
  {
    rule: "RFC 6570, 3.2.1: an object's keys are encoded as its values are",
    applies: (way, value) => way.in === 'path' && !way.content && hasOddKey(value),
    example: [{ in: 'path' }, { 'a/b': 1 }, '/a%2Fb,1'],
  },
  {
    rule: 'allowReserved: percent triples pass, and what a query cannot hold, in a name or a value, is still encoded',
    applies: ({ allowReserved, name, style, explode }, value) =>
      allowReserved &&
      (name !== 'p' ||
        style === 'deepObject' ||
        /[&=+#[\]]|%[\da-f]{2}/i.test(textsOf(value).join()) ||
        (explode !== false && hasOddKey(value))),
    example: [{ in: 'query', allowReserved: true }, 'a&b%2F', '?p=a%26b%2F'],
  },
  {
    rule: 'Parameter Object Examples: a form cookie is percent-encoded, exploded by default, and has its name once',
    applies: (way, value) =>
      way.in === 'cookie' && (way.content !== undefined || typeof value === 'object' || /[^\w.~-]/.test(String(value))),
    example: [{ in: 'cookie' }, ['a!', 'b'], 'p=a%21; p=b'],
  },
  {
    rule: 'Fixed Fields for use with content: a string in JSON content is a JSON string, as a value and as an item',
    applies: ({ content }, value) => content && [value].flat().some((one) => typeof one === 'string'),
    example: [{ in: 'query', content: JSON_CONTENT }, 'a', '?p=%22a%22'],
  },
  {
    rule: 'Encoding By Name: a list without a style repeats its name',
    applies: (way, value) => way.in === 'form' && !way.style && Array.isArray(value),
    example: [{ in: 'form' }, ['a', 'b'], 'p=a&p=b'],
  },
  {
    rule: 'Encoding Object: a string is text/plain, and is not read as JSON first',
    applies: (way, value) =>
      way.in === 'form' && !isObject(value) && typeof value !== 'number' && isJson(String(value)),
    example: [{ in: 'form' }, '1.0', 'p=1.0'],
  },
  {
    rule: 'Swagger 2.0, collectionFormat: it applies in a path as well',
    applies: (way) => way.in === 'path' && way.type === 'array',
    example: [{ in: 'path', type: 'array', collectionFormat: 'ssv' }, ['a', 'b'], '/a%20b'],
  },
  {
    rule: "RFC 3986, 2.4: a percent sign in a path's data is encoded, even where it looks encoded already",
    applies: (way, value) => way.in === 'path' && way.type === 'string' && /%[\da-f]{2}/i.test(String(value)),
    example: [{ in: 'path', type: 'string' }, '%2F', '/%252F'],
  },
]

function isJson(text: string) {
  try {
    return JSON.parse(text) !== undefined
  } catch {
    return false
  }
}

/**
 * URL Percent-Encoding: swagger-client leaves `|`, and in Swagger 2.0's paths `[` and `]`, which a URL does not allow
 * there. Without a style it also leaves `!'()*`, which may be written either way.
 */
export function normalized(way: Way, written: string) {
  if (way.in === 'header') return written
  const loose = way.style === undefined ? /[|[\]!'()*]/g : /\|/g
  return written.replace(loose, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
}
