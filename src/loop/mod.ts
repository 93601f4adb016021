export * from "./context.ts"
export * from "./prime.ts"
