/** The lower-case `type/subtype` of a media type, without its parameters. */
export function essenceOf(mediaType: string): string {
  const end = mediaType.indexOf(';')
  return (end < 0 ? mediaType : mediaType.slice(0, end)).trim().toLowerCase()
}

export function isJsonType(mediaType: string): boolean {
  return /[/+]json$|\/x-amz-json-/.test(essenceOf(mediaType))
}

export function isXmlType(mediaType: string): boolean {
  return /[/+]xml$/.test(essenceOf(mediaType))
}

const TEXT_SUBTYPES =
  `json xml yaml yml toml ndjson jsonl jsonlines json-seq json-patch javascript graphql sql csv jwt jose
  sparql-query sparql-update n-triples n-quads www-form-urlencoded`.split(/\s+/)
const TEXT_TYPE = new RegExp(`^text/|[/+](x-)?(${TEXT_SUBTYPES.join('|')})$`)

export function isTextType(mediaType: string): boolean {
  return TEXT_TYPE.test(essenceOf(mediaType))
}

const BINARY_TYPE =
  /^(image|audio|video|font|model)\/|[/+.-](octet-stream|pdf|zip|gzip|tar|protobuf|msgpack|cbor|bson|avro)$/

/** Whether a type is known not to be text. Many are known to be neither. */
export function isBinaryType(mediaType: string): boolean {
  return BINARY_TYPE.test(essenceOf(mediaType))
}

export function charsetOf(mediaType: string): string | undefined {
  return /;\s*charset="?([^\s";]+)/i.exec(mediaType)?.[1]?.toLowerCase()
}

export const FORM_TYPE = 'application/x-www-form-urlencoded'
export const MULTIPART_TYPE = 'multipart/form-data'
export const JSON_TYPE = 'application/json'
export const BYTES_TYPE = 'application/octet-stream'
