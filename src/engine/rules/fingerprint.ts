import * as Predicate from "effect/Predicate"
import { sha256 } from "../../platform/mod.ts"

const withSortedKeys = (_: string, value: unknown): unknown =>
  Predicate.isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

export const canonical = (value: unknown, indent?: number): string => JSON.stringify(value, withSortedKeys, indent)

export const fingerprint = (value: unknown): string => sha256(canonical(value))
