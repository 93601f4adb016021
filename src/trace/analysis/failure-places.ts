// Every time that one failure happened.

import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { groupBy, loadRedact, NumberOrNull, type Span, StringOrNull, unique } from "../../platform/mod.ts"
import type { Selection } from "../storage/selection.ts"
import { responseCosts } from "../usage/response-costs.ts"
import { bySignature, type FailedResult, failedCalls } from "./failure-groups.ts"

export const FailurePlace = Schema.Struct({
  session_id: Schema.String,
  tool_use_id: StringOrNull,
  ts: StringOrNull,
  tool: Schema.String,
  command: StringOrNull,
  /** Of the response that made the call, shared among its calls that failed so. Null if that is not known. */
  cost_usd: NumberOrNull,
})
export type FailurePlace = typeof FailurePlace.Type

const COMMAND_CHARACTERS = 300

/** Newest first, with the lines of the latest that say what went wrong. */
export const placesOfFailure = Effect.fnUntraced(function* (signature: string, selection: Selection, span?: Span) {
  const redact = yield* loadRedact
  const { lines = [], members = [] } = bySignature(yield* failedCalls(selection, span), redact).get(signature) ?? {}
  const costOf = yield* responseCosts(unique(members.map(({ session_id }) => session_id)))
  const stepOf = ({ piece, step_seq }: FailedResult) => `${piece} ${step_seq}`
  const byStep = groupBy(members, stepOf)
  const places = members.map((each): FailurePlace => {
    const { session_id, tool_use_id, ts, tool, command, piece, step_seq } = each
    const usd = step_seq === null ? 0 : costOf(piece, step_seq)
    return {
      ...{ session_id, tool_use_id, ts, tool },
      command: command && redact(command).slice(0, COMMAND_CHARACTERS),
      cost_usd: usd > 0 ? usd / (byStep.get(stepOf(each))?.length ?? 1) : null,
    }
  })
  return { lines, places }
})
