export * from "./context.ts"
