import type { IncomingMessage, RequestListener } from 'node:http'
import { json } from 'node:stream/consumers'
import { JSON_TYPE } from '../../base/media-type.ts'
import { AVIARY_DOCUMENT } from './document.ts'

interface Bird {
  id: number
  name: string
  species: string
  diet: string
  hungry: boolean
}

type Answer = [status: number, body?: object]

const FIRST_BIRDS: readonly Bird[] = [
  { id: 1, name: 'Pip', species: 'Eurasian wren', diet: 'insects', hungry: true },
  { id: 2, name: 'Marlow', species: 'Common kingfisher', diet: 'fish', hungry: false },
  { id: 3, name: 'Saffron', species: 'European goldfinch', diet: 'seeds', hungry: true },
  { id: 4, name: 'Zoë', species: 'Bohemian waxwing', diet: 'fruit', hungry: false },
]

function list(all: Iterable<Bird>, query: URLSearchParams): Answer {
  const [hungry, diets] = [query.get('hungry'), query.get('diet')?.split(',')]
  const birds = [...all].filter(
    (bird) => (!hungry || `${bird.hungry}` === hungry) && (diets?.includes(bird.diet) ?? true),
  )
  return [200, { birds: birds.slice(0, Number(query.get('limit') ?? 20)), total: birds.length }]
}

function feed(bird: Bird): Answer {
  if (!bird.hungry) return [409, { problem: `${bird.name} is not hungry.` }]
  bird.hungry = false
  return [200, bird]
}

/** The demo's backend, which keeps its birds in memory and admits the holder of `key`. */
export function aviary(key: string): RequestListener {
  const birds = new Map(FIRST_BIRDS.map((bird) => [bird.id, { ...bird }]))
  let lastId = birds.size

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://aviary')
    if (pathname === '/openapi.json') return [200, AVIARY_DOCUMENT]
    if (request.headers['x-aviary-key'] !== key) return [401, { problem: 'The key is missing or wrong.' }]
    const route = `${request.method} ${pathname.replace(/-?\d+(?=\/feed$|$)/, '{id}')}`
    if (route === 'GET /v1/birds') return list(birds.values(), searchParams)
    if (route === 'POST /v1/birds') {
      const { name, species, diet } = (await json(request)) as Bird
      const bird = { id: ++lastId, name, species, diet, hungry: true }
      birds.set(bird.id, bird)
      return [201, bird]
    }
    const bird = birds.get(Number(pathname.split('/')[3]))
    if (bird && route === 'GET /v1/birds/{id}') return [200, bird]
    if (bird && route === 'POST /v1/birds/{id}/feed') return feed(bird)
    if (bird && route === 'DELETE /v1/birds/{id}' && birds.delete(bird.id)) return [204]
    return [404, { problem: 'There is no such bird.' }]
  }

  return async (request, response) => {
    const [status, body] = await answer(request).catch((): Answer => [400, { problem: 'The request is malformed.' }])
    response.writeHead(status, body && { 'content-type': JSON_TYPE }).end(JSON.stringify(body))
  }
}
