/** How the `requestBody` argument is offered, and how it becomes bytes. */
export interface BodyFormat {
  /** In the document's terms. */
  schema: unknown
  /** Whether its fields travel as text, as parameters do. */
  isText: boolean
  /** Brings a short form that is also taken into the form that the schema offers. */
  prepare?(value: unknown): unknown
  encode(value: unknown): { type: string; content: string | Buffer }
}
