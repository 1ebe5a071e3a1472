import type { IncomingMessage, ServerResponse } from 'node:http'
import { toWire } from '../json/wire.ts'
import { sendJson } from './http-reply.ts'
import { answerPreflight } from './origin.ts'
import { metadataAt } from './protected-resource.ts'
import type { Site } from './site.ts'

/** Answers `/healthz` and `/readyz`. Gives false for any other path. */
export function serveProbe(path: string, response: ServerResponse, isDraining: boolean): boolean {
  if (path !== '/healthz' && path !== '/readyz') return false
  const isWell = path === '/healthz' || !isDraining
  sendJson(response, isWell ? 200 : 503, toWire({ status: isWell ? 'ok' : 'draining' }))
  return true
}

/** Answers for a server's OAuth metadata, which any page may read. Gives false for any other path. */
export function serveMetadata(path: string, request: IncomingMessage, response: ServerResponse, site: Site): boolean {
  const metadata = path.startsWith('/.well-known/') && metadataAt(path, request, site)
  if (!metadata) return false
  response.setHeader('access-control-allow-origin', '*')
  if (request.method === 'OPTIONS') answerPreflight(request, response)
  else sendJson(response, 200, toWire(metadata))
  return true
}
