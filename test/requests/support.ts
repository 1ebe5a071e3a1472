import { expect } from 'vitest'
import type { Received } from '../support/backend.ts'
import { textOf } from '../support/client.ts'
import { callOnce } from '../support/gateway.ts'

type Call = Parameters<typeof callOnce>

export const FORM = 'application/x-www-form-urlencoded'
export const MULTIPART = 'multipart/form-data'
export const binary = { type: 'string', format: 'binary' }
export const bool = { type: 'boolean' }

export const SWAGGER = { root: { openapi: undefined, swagger: '2.0' } }
export const V3_1 = { root: { openapi: '3.1.0' } }
export const V3_2 = { root: { openapi: '3.2.0' } }

/** The one request that a call sends. */
export async function sentBy(...call: Call) {
  const { backend, raw } = await callOnce(...call)
  expect(backend.requests, raw).toHaveLength(1)
  return backend.requests[0] as Received
}

/** All that a refused call is told, once it is clear that nothing was sent. */
export async function wholeRefusalOf(...call: Call) {
  const { sent, result, raw } = await callOnce(...call)
  expect([sent?.url, result?.isError], raw).toEqual([undefined, true])
  return textOf(result).replace('Invalid arguments, so nothing was sent: ', '')
}

export const OFFER = ' If the document is wrong, add "_unchecked": true to send the call as it is.'

/** Why a call is refused, without the offer to send it unchecked. */
export const refusalOf = async (...call: Call) => (await wholeRefusalOf(...call)).replace(OFFER, '')
