import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { loadDescription } from '../../src/sources/openapi/document/description.ts'
import { Schemas } from '../../src/sources/openapi/schema/schemas.ts'
import { Effort } from '../../src/sources/openapi/schema/validation/effort.ts'
import { unsatisfiableProperties } from '../../src/sources/openapi/schema/validation/satisfiable.ts'
import { compileValidator } from '../../src/sources/openapi/schema/validation/validator.ts'
import { explain } from '../../src/sources/openapi/schema/validation/violation.ts'
import { documentOf, gives, named, shape } from '../support/openapi.ts'
import { schemaFaults } from '../support/portability.ts'

const RUNS = { seed: 1, numRuns: 300 }
const name = fc.constantFrom('a', 'b', 'c')
const scalar = fc.constantFrom(null, true, 0, 1, 2.5, '', 'a', '1')
const count = fc.nat(2)
const type = fc.constantFrom('object', 'array', 'string', 'integer', 'number', 'boolean', 'null')

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(name, tie('value'), { noNullPrototype: true }),
  ),
}))

/** Schemas of a few keywords each. With `junk`, a keyword may hold anything at all. */
function schemaArbitrary(junk?: fc.Arbitrary<unknown>) {
  return fc.letrec((tie) => {
    const schema = tie('schema')
    const list = fc.array(schema, { minLength: 1, maxLength: 5 })
    const names = fc.uniqueArray(name)
    const keywords = {
      type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 2 })),
      enum: fc.uniqueArray(scalar, { minLength: 1 }),
      pattern: fc.constantFrom('^a', '\\d'),
      $ref: fc.constant(named('Shared').$ref),
      patternProperties: fc.record({ '^a': schema }),
      dependentRequired: fc.dictionary(name, names),
      properties: fc.dictionary(name, schema),
      const: scalar,
      uniqueItems: fc.boolean(),
      required: names,
      ...Object.fromEntries(
        'minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minProperties'
          .split(' ')
          .map((key) => [key, count]),
      ),
      ...Object.fromEntries('allOf anyOf oneOf prefixItems'.split(' ').map((key) => [key, list])),
      ...Object.fromEntries(
        'items additionalProperties not if then else propertyNames'.split(' ').map((key) => [key, schema]),
      ),
      ...(junk &&
        Object.fromEntries(
          'contains nullable readOnly discriminator default example title format multipleOf'
            .split(' ')
            .map((key) => [key, junk]),
        )),
    }
    const entry = fc.oneof(
      ...Object.entries(keywords).map(([key, sound]) =>
        fc.tuple(fc.constant(key), junk ? fc.oneof(sound, junk) : sound),
      ),
    )
    const leaf = fc.oneof(fc.boolean(), fc.record({ type }, { noNullPrototype: true }))
    return {
      schema: fc.oneof({ maxDepth: 3, depthSize: 'xlarge' }, leaf, {
        weight: 4,
        arbitrary: fc.array(entry, { maxLength: 4 }).map(Object.fromEntries),
      }),
    }
  }).schema
}

async function convert(schema: unknown, Shared: unknown) {
  const document = documentOf(
    { 'GET /x': gives(shape({ value: schema })) },
    { openapi: '3.1.0', components: { schemas: { Shared } } },
  )
  const description = await loadDescription('file:///api.json', async (url) => ({
    url,
    value: document,
    hasFarReferences: false,
  }))
  const schemas = new Schemas(description)
  const [input, output] = [schemas.inputSchema({ value: schema }, []), schemas.outputSchema(description.operations[0])]
  expect([...schemaFaults(input, 'inputSchema'), ...schemaFaults(output, 'outputSchema')]).toEqual([])
  const check = compileValidator(input)
  const violationOf = (value: unknown) => {
    const violation = check({ value }, new Effort())
    return violation && explain(violation)
  }
  return { input, violationOf }
}

test('whatever stands in a schema, it becomes a portable one that can check any value', async () => {
  const schema = schemaArbitrary(value)
  await fc.assert(
    fc.asyncProperty(schema, schema, value, async (own, shared, given) => {
      const { violationOf } = await convert(own, shared)
      expect(violationOf(given)).not.toBe('')
    }),
    RUNS,
  )
})

test('no value that the original schema admits is refused', async () => {
  const ajv = new Ajv2020({ strict: false })
  ajv.opts.unevaluated = false
  const Shared = shape({ a: named('Shared'), b: { type: 'integer' } })
  await fc.assert(
    fc.asyncProperty(schemaArbitrary(), fc.array(value, { minLength: 30, maxLength: 30 }), async (schema, values) => {
      const isAdmitted = ajv.compile({ allOf: [schema], components: { schemas: { Shared } } })
      const { violationOf } = await convert(schema, Shared)
      for (const given of values.filter((one) => isAdmitted(one))) {
        expect(violationOf(given), JSON.stringify(given)).toBeUndefined()
      }
    }),
    RUNS,
  )
})

test('the validator agrees with Ajv on the listed schema, and a schema that a value fits is never called unsatisfiable', async () => {
  const ajv = new Ajv2020({ strict: false })
  ajv.opts.unevaluated = false
  const Shared = shape({ a: named('Shared'), b: { type: 'integer' } })
  await fc.assert(
    fc.asyncProperty(schemaArbitrary(), fc.array(value, { minLength: 30, maxLength: 30 }), async (schema, values) => {
      const { input, violationOf } = await convert(schema, Shared)
      const isAdmitted = ajv.compile(input)
      const isUnsatisfiable = unsatisfiableProperties({ ...input, required: ['value'] }).length > 0
      // An enum's "" is taken but not listed.
      const listsEnum = JSON.stringify(input).includes('"enum"')
      for (const value of values.filter((one) => !listsEnum || !JSON.stringify(one).includes('""'))) {
        const isValid = isAdmitted({ value })
        expect([violationOf(value) === undefined, isValid && isUnsatisfiable], JSON.stringify(value)).toEqual([
          isValid,
          false,
        ])
      }
    }),
    RUNS,
  )
})
