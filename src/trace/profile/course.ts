// How one session went, step by step: its context, and where its money went at once.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { PriceList } from "../../model/mod.ts"
import { loadRedact, NumberOrNull, objectOf, oneLine, parseJson, type Redact, redactValue } from "../../platform/mod.ts"
import { IS_TOTAL, promptSizeOf } from "../convert/caveats.ts"
import { readCatalog } from "../corpus/corpus.ts"
import { gistOf } from "../export/conversation.ts"
import { stepCharge, type WholeStep } from "../export/step.ts"
import { roundedCost } from "../rules/charge.ts"
import { loadConversations } from "./loading.ts"
import { tallyOf } from "./profile.ts"
import { CAUSES } from "./tally.ts"

export const Course = Schema.Struct({
  /** The prompt of each step, the first at index 0. Null where the main conversation made no request of a known size. */
  context_tokens: Schema.Array(NumberOrNull),
  /** The steps that hold a compaction's summary. */
  compactions: Schema.Array(Schema.Int),
  cache_rewrites: Schema.Array(
    Schema.Struct({ step_id: Schema.Int, cause: Schema.Literal(...CAUSES), tokens: Schema.Number, usd: Schema.Number }),
  ),
  /** Costliest first. */
  costliest_steps: Schema.Array(Schema.Struct({ step_id: Schema.Int, usd: Schema.Number, gist: Schema.String })),
})
export type Course = typeof Course.Type

const COSTLIEST = 8
const GIST_CHARACTERS = 160

/** A call's arguments in one line. They are redacted before they are cut. */
export const gistOfCall = (input: string, redact: Redact): string =>
  oneLine(gistOf(objectOf(redactValue(objectOf(parseJson(input)), redact)))).slice(0, GIST_CHARACTERS)

const gistOfStep = ({ calls: [call], message, reasoning }: WholeStep, redact: Redact): string =>
  call
    ? `${call.tool_name} ${gistOfCall(call.input, redact)}`
    : oneLine(redact(message || (reasoning ?? ""))).slice(0, GIST_CHARACTERS)

export const courseOf = Effect.fnUntraced(function* (
  session: string,
  steps: ReadonlyArray<WholeStep>,
  prices: PriceList,
) {
  const redact = yield* loadRedact
  const { rewrites } = yield* tallyOf(yield* readCatalog(loadConversations({ sessions: [session] }, undefined)), prices)
  const main = steps.filter(({ is_sidechain }) => !is_sidechain)
  const stepAt = new Map(
    main.toReversed().flatMap(({ response, step_id }) => (response ? [[response.ts, step_id]] : [])),
  )
  return {
    context_tokens: steps.map(
      ({ response, is_sidechain }) => (response && !is_sidechain && promptSizeOf(response)) || null,
    ),
    compactions: main.flatMap(({ is_compact_summary, step_id }) => (is_compact_summary ? step_id : [])),
    cache_rewrites: rewrites.flatMap(({ at, cause, tokens, usd }) => {
      const step_id = at === null ? undefined : stepAt.get(at)
      return step_id === undefined ? [] : { step_id, cause, tokens, usd: roundedCost(usd) }
    }),
    costliest_steps: steps
      .filter(({ response }) => !((response?.caveats ?? 0) & IS_TOTAL))
      .map((step) => ({ step, usd: roundedCost(stepCharge(step, prices).usd) }))
      .filter(({ usd }) => usd > 0)
      .sort((a, b) => b.usd - a.usd)
      .slice(0, COSTLIEST)
      .map(({ step, usd }) => ({ step_id: step.step_id, usd, gist: gistOfStep(step, redact) })),
  } satisfies Course
})
