import { FerruleError } from '../../../base/error.ts'
import { nameOf } from '../document/file.ts'

export interface Fetched {
  /** Where it was found in the end, after any redirect. */
  url: string
  bytes: Buffer
}

const VIEWER = /swagger|redoc|rapidoc|scalar/i
const COMMENT_LINE = /^[ \t]*\/\/.*/gm
const QUOTED_URL = /(?:(?:window\.)?location\.origin\s*\+\s*)?["'`]([^"'`\s{}]+)["'`]/.source

/** Swagger UI's `url`, alone or under `urls`; Redoc's attribute and call; the attributes of Scalar and Gitea. */
const DOCUMENT = new RegExp(`(?:\\b(?:url|swaggerUrl|data-source)["']?\\s*[:=]|Redoc\\.init\\()\\s*${QUOTED_URL}`, 'g')
const CONFIG = new RegExp(`\\bconfigUrl["']?\\s*[:=]\\s*${QUOTED_URL}`, 'g')
/** The scripts in which Swagger UI and the frameworks that ship it keep their settings. */
const INITIALIZER = /\bsrc=["']((?:[^"'\s]*\/)?(?:swagger-initializer|swagger-ui-init|index)\.js(?:\?[^"'\s]*)?)["']/g

/** Where a script has the document itself, as JSON: Swagger UI's `spec` and `swaggerDoc`, and Redoc's call and state. */
const EMBEDDED = /(?:\b(?:spec|swaggerDoc)["']?\s*[:=]\s*(?:\{"data":)?|Redoc\.init\()\s*(?=\{\s*")/
const STRING_OR_BRACE = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g

/** The JSON object with which a text starts. */
function leadingObject(text: string): string {
  let depth = 0
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    if (token === '{') depth += 1
    else if (token === '}' && --depth === 0) return text.slice(0, index + 1)
  }
  return text
}

function embeddedIn(script: string): string | undefined {
  const start = EMBEDDED.exec(script)
  const object = start ? leadingObject(script.slice(start.index + start[0].length)) : ''
  return /"(openapi|swagger)"\s*:/.test(object) ? object : undefined
}

/** Templates escape a URL for the script or the attribute that it stands in. */
function unescaped(written: string): string {
  return written
    .replace(/\\u([\da-f]{4})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replaceAll('\\/', '/')
    .replaceAll('&amp;', '&')
}

/**
 * The document that a Swagger UI or Redoc page shows, or nothing if the page has none. No script is run, and nothing is
 * fetched from another origin.
 */
export async function documentOn(
  page: Fetched,
  fetch: (url: string) => Promise<Fetched>,
): Promise<Fetched | undefined> {
  let settings = page.bytes.toString()
  if (!VIEWER.test(settings)) return undefined
  const isOwn = (url: string): boolean => url.startsWith(`${new URL(page.url).origin}/`)
  function urlsBy(pattern: RegExp): string[] {
    const matches = settings.replace(COMMENT_LINE, '').matchAll(pattern)
    return [...new Set([...matches].flatMap(([, url = '']) => URL.parse(unescaped(url), page.url)?.href ?? []))]
  }

  const initializer = urlsBy(INITIALIZER).find(isOwn)
  if (initializer && urlsBy(DOCUMENT).length === 0) settings += `\n${(await fetch(initializer)).bytes}`
  const embedded = embeddedIn(settings)
  if (embedded) return { url: page.url, bytes: Buffer.from(embedded) }
  // As in Swagger UI, what the config names comes before the page's own setting.
  const config = urlsBy(CONFIG).find(isOwn)
  const configured = config ? `${(await fetch(config)).bytes}` : ''
  if (configured.search(DOCUMENT) >= 0) settings = configured

  const named = urlsBy(DOCUMENT)
  const own = named.filter(isOwn)
  if (named.length === 0) return undefined
  if (own.length === 1) return fetch(own[0] as string)
  const [problem, urls] = own.length > 1 ? ['several documents', own] : ['a document on another origin', named]
  const message = `This page names ${problem}: ${urls.slice(0, 10).map(nameOf).join(', ')}. Give the URL of the one that you mean.`
  throw new FerruleError('invalid_document', message, { at: nameOf(page.url) })
}
