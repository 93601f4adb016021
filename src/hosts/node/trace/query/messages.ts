// What a query's process and its parent say to each other, one JSON value a line. Each request gets one reply.
import type { Parameters } from "../../../../trace/sql/duckdb.ts"

export type Request =
  | { readonly call: "open"; readonly memoryMb: number }
  | { readonly call: "run" | "start"; readonly sql: string; readonly parameters: Parameters }
  | { readonly call: "next" | "nextRedacted" }
  /** Answered with whether the process is small enough to keep for another query. */
  | { readonly call: "close" }

export type Reply<A> = { readonly value: A } | { readonly error: string }

/** Requests come on stdin. Replies avoid stdout, where a script that NODE_OPTIONS preloads may print. */
export const REPLIES_FD = 3

/** What Node and DuckDB may take before a query has used any. */
export const OWN_BYTES = 200_000_000

// These two are worded as DuckDB's own errors are.
export const OUT_OF_MEMORY = "Out of Memory Error: the query's process is over its limit"
export const ANSWER_TOO_LARGE = "Answer Size Error: the rows are too large to send"
