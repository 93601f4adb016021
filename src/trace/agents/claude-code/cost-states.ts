import { integerOf, type JsonObject, listOf } from "../../../platform/mod.ts"
import type { Piece } from "../../convert/piece.ts"
import { countersIn } from "./usage.ts"

const MOST_OPENING_TIMES = 64

/** Notes each `cost-state` record, with where it stands among the main conversation's messages. */
export const costStateReader = (piece: Piece, remembered: JsonObject) => {
  let at = integerOf(remembered.at)
  let opening = listOf(remembered.opening).flatMap((time) => integerOf(time) ?? [])
  let hasAnswered = remembered.hasAnswered === true

  return {
    message: (ts: number, isOwnResponse: boolean): void => {
      at = Math.max(at ?? ts, ts)
      const last = piece.facts.cost_states?.at(-1)
      if (last) last.until ??= Math.max(ts, last.at + 1)
      hasAnswered ||= isOwnResponse
      if (!hasAnswered && opening.push(at) > MOST_OPENING_TIMES) opening.shift()
    },

    state: (record: JsonObject): void => {
      if (at === null) return
      piece.facts.cost_states ??= []
      const states = piece.facts.cost_states
      const counters = countersIn(record)
      // Of two states of one counter with no message between them, the later says all.
      const last = states.at(-1)
      const replaced = last?.until === null && last.started === counters.started ? states.pop() : undefined
      states.push({ ...counters, at, until: null, opening: replaced?.opening ?? opening })
      opening = []
      hasAnswered = true
    },

    remembered: (): JsonObject => ({ at, opening, hasAnswered }),
  }
}
