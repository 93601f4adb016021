export * from "./context.ts"
export { digest } from "./digest/operation.ts"
export * from "./holdings.ts"
export * from "./prime.ts"
