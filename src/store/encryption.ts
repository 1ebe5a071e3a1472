import { createCipheriv, createDecipheriv, createHmac, randomBytes, scrypt } from 'node:crypto'
import { promisify } from 'node:util'

const IV_BYTES = 12
const TAG_BYTES = 16

/** `context` is authenticated, so that a value cannot be moved to another record. */
function encrypt(key: Buffer, plain: Buffer, context: string): string {
  const iv = randomBytes(IV_BYTES)
  const cipher = createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from(context))
  return Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]).toString('base64url')
}

/** Gives nothing if the key or the context is wrong, or the text was changed. */
function decrypt(key: Buffer, text: string, context: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64url')
  try {
    const cipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES })
    cipher.setAAD(Buffer.from(context)).setAuthTag(bytes.subarray(-TAG_BYTES))
    return Buffer.concat([cipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), cipher.final()])
  } catch {
    return undefined
  }
}

const stretch = promisify<string, string, number, Buffer>(scrypt)

/** A data key as the store keeps it: encrypted under the operator's secret. */
export interface WrappedKey {
  id: string
  salt: string
  key: string
}

/** The random key of one store. The secret only wraps it, so a new secret rewrites one record. */
export class DataKey {
  readonly id: string
  readonly #bytes: Buffer

  constructor(bytes: Buffer = randomBytes(64)) {
    this.#bytes = bytes
    this.id = this.digest('id')
  }

  static async unwrap({ id, salt, key }: WrappedKey, secret: string): Promise<DataKey | undefined> {
    const bytes = decrypt(await stretch(secret, salt, 32), key, id)
    return bytes && new DataKey(bytes)
  }

  async wrap(secret: string): Promise<WrappedKey> {
    const salt = randomBytes(16).toString('base64url')
    return { id: this.id, salt, key: encrypt(await stretch(secret, salt, 32), this.#bytes, this.id) }
  }

  /** Names of tables and records are kept as digests, since they may be tokens or say who someone is. */
  digest(...parts: string[]): string {
    return createHmac('sha256', this.#bytes.subarray(32)).update(JSON.stringify(parts)).digest('base64url')
  }

  encrypt(value: unknown, context: string): string {
    return encrypt(this.#bytes.subarray(0, 32), Buffer.from(JSON.stringify(value)), context)
  }

  decrypt<T>(text: string, context: string): T | undefined {
    const plain = decrypt(this.#bytes.subarray(0, 32), text, context)
    return plain && JSON.parse(plain.toString())
  }
}
