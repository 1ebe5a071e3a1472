import { realpath, stat } from 'node:fs/promises'
import { dirname, isAbsolute, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { FerruleError } from '../../../base/error.ts'
import { unreadable } from '../../../base/file.ts'
import { type HostPattern, isListed } from '../../../http-client/allowed-hosts.ts'
import { remoteSourcesOf, type Sources } from '../backend/trust.ts'
import { nameOf } from '../document/file.ts'

/** The settings that decide what a document may refer to. */
interface Reach extends Sources {
  allowed_hosts?: readonly HostPattern[]
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return !isAbsolute(way) && way.split(sep)[0] !== '..'
}

/** The path is judged as written first, so that an error tells nothing of what exists outside. */
async function isNearby(url: string, openapi: string, watch: (path: string) => void): Promise<boolean> {
  if (!url.startsWith('file:///')) return false
  const [path, cwd] = [fileURLToPath(url), process.cwd()]
  // A service's working directory is often the root, which would open up every file.
  const folders = [dirname(fileURLToPath(openapi)), ...(dirname(cwd) === cwd ? [] : [cwd])]
  if (!folders.some((folder) => isInside(folder, path))) return false
  watch(path)
  const real = await realpath(path).catch((cause) => Promise.reject(unreadable(nameOf(url), cause)))
  const realFolders = await Promise.all(folders.map((folder) => realpath(folder)))
  return realFolders.some((folder) => isInside(folder, real)) && (await stat(real)).isFile()
}

export function mayFetch(url: URL, { openapi, allowed_hosts }: Reach): boolean {
  return !openapi.startsWith('file:') && (url.origin === new URL(openapi).origin || isListed(allowed_hosts, url))
}

/** Throws unless the document may refer to this URL. `watch` is told of a file that it may, even a missing one. */
export async function assertInReach(url: string, reach: Reach, watch: (path: string) => void): Promise<void> {
  const refusal = (rule: string): FerruleError => new FerruleError('invalid_document', rule, { at: nameOf(url) })
  if (!reach.openapi.startsWith('file:')) {
    if (mayFetch(new URL(url), reach)) return
    throw refusal('A document from a URL may refer only to its own origin, or to allowed_hosts.')
  }
  if (remoteSourcesOf(reach).length > 0) {
    throw refusal('With an overlay from a URL, a local document may refer to no other file. Keep the overlay local.')
  }
  if (await isNearby(url, reach.openapi, watch)) return
  throw refusal('A local document may refer only to files under its folder or the working directory.')
}
