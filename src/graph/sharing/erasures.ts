import * as Effect from "effect/Effect"
import { type Erasure, loadErasures } from "../storage/erasures.ts"

export const erasureId = ({ key_hash, erased_at }: Erasure): string => `${key_hash} ${erased_at}`

/** Those that this store has not carried out. */
export const newErasures = Effect.fnUntraced(function* (project: string, sent: ReadonlyArray<Erasure>) {
  const known = new Set((yield* loadErasures(project)).map(erasureId))
  return [...new Map(sent.map((each) => [erasureId(each), each]))].flatMap(([id, each]) => (known.has(id) ? [] : each))
})
