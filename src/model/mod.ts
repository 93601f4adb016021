export * from "./redactor.ts"
