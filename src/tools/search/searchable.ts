export interface Searchable {
  name: string
  /** In upper case. */
  method: string
  path: string
  summary: string
  description: string
  tags: readonly string[]
  deprecated: boolean
  parameterNames: readonly string[]
}
