export * from "./cli.ts"
export * from "./layer.ts"
