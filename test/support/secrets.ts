import { createHash } from "node:crypto"
import * as Effect from "effect/Effect"
import { loadRedactor } from "../../src/platform/redaction/mod.ts"

export const redactSecrets = await Effect.runPromise(loadRedactor)

/** Made here, so that nothing in the repository looks like a key. */
export const random = (length: number, seed = ""): string =>
  `a1${createHash("shake256", { outputLength: 200 }).update(seed).digest("base64").replace(/\W/g, "")}`.slice(0, length)
