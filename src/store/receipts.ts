import { type Query, query } from "./rows.ts"

/** Receipts repeat the answers to recent writes, so whatever erases text for good must blank them too. */
export const blankReceipts: Query = query((sql) => sql`update receipts set body = null`)
