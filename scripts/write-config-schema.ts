import { writeFileSync } from 'node:fs'
import * as z from 'zod'
import { configSchema } from '../src/config/schema.ts'

const schema = { title: 'Ferrule config', ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }) }
writeFileSync(new URL('../config.schema.json', import.meta.url), `${JSON.stringify(schema, undefined, 2)}\n`)
