import { fileSource } from '../../src/config/source.ts'
import { scratch } from '../support/files.ts'

/** The config that a file with this content gives, and the file's folder. */
export async function loadConfig(content: string | Buffer) {
  const { write, folder } = scratch()
  return { config: await fileSource(write('ferrule.yaml', content)).load(), folder }
}
