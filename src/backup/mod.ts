export { Archives, ENTRIES, InvalidBackup } from "./archive.ts"
export { leftoversIn } from "./leftovers/mod.ts"
export * from "./service.ts"
