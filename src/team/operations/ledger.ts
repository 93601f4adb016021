export * from "./ledger-binding.ts"
export * from "./ledger-events.ts"
export * from "./ledger-ingest.ts"
export * from "./ledger-sources.ts"
