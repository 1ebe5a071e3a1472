// The ceiling for any Node gateway: a proxy that never looks at a body. Arguments: the backend's URL, and a port.
import { createServer } from 'node:http'
import { Pool } from 'undici'

const [backendUrl = '', port] = process.argv.slice(2)
const pool = new Pool(backendUrl)

createServer(({ method = 'GET', url = '/' }, response) => {
  pool.dispatch(
    { method, path: url },
    {
      onRequestStart: () => {},
      onResponseStart: (_, status, headers) => response.writeHead(status, headers),
      onResponseData: (_, chunk) => response.write(chunk),
      onResponseEnd: () => response.end(),
      onResponseError: (_, error) => response.destroy(error),
    },
  )
}).listen(Number(port), '127.0.0.1')
