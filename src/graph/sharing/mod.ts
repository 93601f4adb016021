import * as Effect from "effect/Effect"

export { loadErasures } from "../storage/erasures.ts"
export { erasureId, newErasures } from "./erasures.ts"
export { ClaimRecord, EntityRecord, ForgottenMemoryRecord } from "./records.ts"
export { outgoing, unsentRevisions } from "./send.ts"

// Most syncs bring no memory, and need neither.
export const loadReceiving = Effect.promise(() => import("./receive.ts"))
export const loadForgetting = Effect.promise(() => import("./forgotten.ts"))
