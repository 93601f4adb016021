import { sha256 } from "@noble/hashes/sha2.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"
import * as Predicate from "effect/Predicate"

const withSortedKeys = (_: string, value: unknown): unknown =>
  Predicate.isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

export const canonical = (value: unknown, indent?: number): string => JSON.stringify(value, withSortedKeys, indent)

export const fingerprint = (value: unknown): string => bytesToHex(sha256(utf8ToBytes(canonical(value))))
