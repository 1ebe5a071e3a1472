export interface ApprovalRow {
  id: string
  server: string
  api: string
  tool: string
  requester: string
  /** Why it is held. */
  notes: string[]
  warning?: string
  expiresAt: number
}

export interface Decision {
  id: string
  isApproved: boolean
}
