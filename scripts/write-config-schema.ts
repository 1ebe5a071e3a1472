import { writeFileSync } from 'node:fs'
import * as z from 'zod'
import { configSchema } from '../src/config/schema.ts'

const schema = z.toJSONSchema(configSchema, {
  io: 'input',
  target: 'draft-7',
  override: ({ zodSchema: { _zod }, jsonSchema }) => {
    // zod leaves out the default of a value that it transforms, though ours read the same before and after.
    if (_zod.def.type === 'default') jsonSchema.default = _zod.def.defaultValue
    if (!jsonSchema.enum) return
    jsonSchema.anyOf = [{ enum: jsonSchema.enum }, { pattern: '\\$\\{env\\.' }]
    delete jsonSchema.enum
  },
})
const text = JSON.stringify({ title: 'Ferrule config', ...schema }, undefined, 2)
writeFileSync(new URL('../config.schema.json', import.meta.url), `${text}\n`)
