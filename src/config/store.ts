import * as z from 'zod'
import { text } from './values.ts'

const SHORTEST_SECRET = 16

export const storeSchema = z.strictObject({
  path: text.default('ferrule.db').describe('The file, relative to this one. With `redis`, the store is kept there.'),
  secret: text
    .refine(
      (secret) => secret.length >= SHORTEST_SECRET,
      `Use ${SHORTEST_SECRET} characters or more, such as the output of "openssl rand -base64 32".`,
    )
    .describe('Encrypts the store. Random text of 16 characters or more.'),
  previous_secret: text.optional().describe('The old secret, for the first start after a change of `secret`.'),
})
