export * from "./ledger-binding.ts"
export * from "./ledger-events.ts"
export * from "./ledger-sources.ts"
