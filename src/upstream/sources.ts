/** The URLs of the documents that an API's description is made from. */
export interface Sources {
  openapi: string
  overlays: readonly string[]
}

/** Those that someone else can change under us. One is enough to make the whole description theirs. */
export function remoteSourcesOf({ openapi, overlays }: Sources): string[] {
  return [openapi, ...overlays].filter((url) => !url.startsWith('file:'))
}
