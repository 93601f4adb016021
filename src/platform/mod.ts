export * from "./caller-zone.ts"
export * from "./collections.ts"
export * from "./files.ts"
export * from "./folders.ts"
export * from "./git.ts"
export * from "./glob.ts"
export * from "./hash.ts"
export * from "./json.ts"
export * from "./loopback.ts"
export * from "./machine.ts"
export type { JsonObject } from "./plain-json.ts"
export {
  instantOf,
  integerOf,
  isObject,
  joined,
  jsonText,
  listOf,
  objectOf,
  objectsOf,
  parseJson,
  present,
  textOf,
  tokensOf,
} from "./plain-json.ts"
export * from "./real-time.ts"
export * from "./redaction/mod.ts"
export * from "./redaction/redactor.ts"
export * from "./shell.ts"
export * from "./stop-words.ts"
export * from "./stretch.ts"
export * from "./style.ts"
export * from "./text.ts"
export * from "./time.ts"
export * from "./words.ts"
