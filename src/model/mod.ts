export * from "./prices.ts"
export * from "./rates.ts"
export * from "./redactor.ts"
