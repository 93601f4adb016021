export { Archives, ENTRIES, InvalidBackup } from "./archive.ts"
export { inCopies } from "./leftovers/copies.ts"
export { clearFiles } from "./leftovers/files.ts"
export * from "./service.ts"
