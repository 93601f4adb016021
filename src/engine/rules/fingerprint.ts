import { canonical, sha256 } from "../../platform/mod.ts"

export const fingerprint = (value: unknown): string => sha256(canonical(value))
