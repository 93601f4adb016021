import * as Clock from "effect/Clock"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { AskError } from "../../model/mod.ts"
import { DAY_MS, MINUTE_MS } from "../../platform/mod.ts"
import type { RoleFailed } from "../errors.ts"
import type { Briefing } from "../plugin/api.ts"
import { ask } from "../plugin/call.ts"
import { Advice } from "../plugin/protocol.ts"
import { brainBudgetsSpent } from "../rules/budget.ts"
import { fingerprint, type Values } from "../rules/fields.ts"
import type { BrainCall } from "../rules/records.ts"
import type { Observation } from "../rules/world-records.ts"
import { BrainCalls } from "../storage/tables.ts"
import { Session, type Step } from "./session.ts"
import { briefingFor, type Outcome, payerOf, type Turn, waiting } from "./turn.ts"

export interface Plan {
  readonly entity_id: string
  readonly parameters: Values
  readonly evidence: ReadonlyArray<string>
  readonly proposed_by: string
  /** What its author was given to read. */
  readonly shown: ReadonlyArray<Observation>
}

/** The turn ends without a proposal. */
export class NoPlan extends Data.TaggedError("NoPlan")<{ readonly outcome: Outcome }> {}

export type Planning = Step<Plan, NoPlan | RoleFailed>

const noPlanYet = (reason: string, wakeAt?: number) => new NoPlan({ outcome: waiting(reason, wakeAt) })

/** A plan that needs no brain. It cites the evidence that the effect is unmet. */
export const planOf = (briefing: Briefing, proposed_by: string, parameters = briefing.effect.parameters): Plan => {
  const shown = briefing.world.observations
  const found = briefing.results.find(({ effect_id }) => effect_id === briefing.effect.id)?.evidence ?? []
  const evidence = found.filter((id) => shown.some((each) => each.id === id))
  return { entity_id: briefing.entity_id, parameters, evidence, proposed_by, shown }
}

type Cost = Pick<BrainCall, "model" | "outcome" | "tokens">

/** Makes one brain call if the budget allows, and records it whether it worked or not. */
const metered = Effect.fnUntraced(function* <A, E>(
  turn: Turn,
  brain: string,
  input: unknown,
  call: Effect.Effect<A, E>,
  costOf: (result: Either.Either<A, E>) => Cost,
) {
  const { write } = yield* Session
  const now = yield* Clock.currentTimeMillis
  const payer = payerOf(turn)
  const budget = (turn.enrollment ?? turn.goal).budget
  // Stored before the call, so that a crash during it still counts.
  const record = yield* Effect.gen(function* () {
    const isLimited = budget.brain_calls_per_day !== undefined || budget.tokens_per_day !== undefined
    const calls = isLimited ? yield* BrainCalls.list({ subjects: [payer], since: now - DAY_MS }) : []
    const uses = calls.map(({ created_at, tokens }) => ({ at: Date.parse(created_at), tokens }))
    const [spent] = brainBudgetsSpent(budget, uses, now)
    if (spent) return yield* noPlanYet(spent.reason, spent.until)
    return yield* BrainCalls.add({
      payer,
      brain,
      input_hash: fingerprint(input),
      model: null,
      outcome: "asked",
      tokens: 0,
    })
  }).pipe(write)
  const result = yield* Effect.either(call)
  yield* write(BrainCalls.save({ ...record, ...costOf(result) }))
  return yield* result
})

const consult = Effect.fnUntraced(function* (turn: Turn, briefing: Briefing, id?: string) {
  // A specialist that the user installed is preferred to a built-in one.
  const specialist = (yield* Session).registry.plugins
    .flatMap(({ roles }) => roles.specialists ?? [])
    .findLast((each) => each.families.includes(turn.capability.family) && (id ?? each.id) === each.id)
  if (!specialist) return undefined
  const call = ask(specialist, briefing, (copy) => specialist.advise(copy), Advice)
  const advice = yield* metered(turn, specialist.id, briefing, call, (result) => ({
    model: null,
    tokens: 0,
    outcome: Either.match(result, { onLeft: ({ message }) => message, onRight: () => "advised" }),
  }))
  return { ...advice, by: specialist.id }
})

const following = (briefing: Briefing, advice: Advice & { readonly by: string }) => {
  if (!advice.parameters) return noPlanYet(`${advice.by} advises nothing: ${advice.reason ?? "no reason given"}`)
  const plan = planOf(briefing, advice.by, advice.parameters)
  return Effect.succeed({ ...plan, evidence: advice.evidence ?? plan.evidence })
}

export const askSpecialist = Effect.fnUntraced(function* (turn: Turn, id: string | undefined) {
  const briefing = briefingFor(turn)
  const advice = yield* consult(turn, briefing, id)
  return yield* advice ? following(briefing, advice) : noPlanYet(`no specialist serves ${turn.capability.family}`)
})

const askModel = Effect.fnUntraced(function* (turn: Turn, briefing: Briefing, advice: Advice | undefined) {
  const { brain } = yield* Session
  const now = yield* Clock.currentTimeMillis
  const failed = (error: AskError): Cost => ({
    model: null,
    outcome: error.message,
    tokens: "detail" in error && error.detail ? error.detail.inputTokens + error.detail.outputTokens : 0,
  })
  const call = Effect.either(brain.decide(briefing, advice))
  const answer = yield* metered(turn, "model", [briefing, advice], call, (result) =>
    Either.match(Either.merge(result), {
      onLeft: failed,
      onRight: ({ model, value, usage }) => ({
        model,
        outcome: value.action,
        tokens: usage.input_tokens + usage.output_tokens,
      }),
    }),
  )
  if (Either.isRight(answer)) return answer.right.value
  return yield* noPlanYet(`the model failed: ${answer.left.message}`, now + 5 * MINUTE_MS)
})

const MOST_CALLS = 4

/** Asks the executive that the settings choose. With `calls` at 1 it may not consult anyone or look again. */
export const askExecutive = Effect.fnUntraced(function* (turn: Turn, calls = MOST_CALLS) {
  const { executive } = yield* Session
  let briefing = briefingFor(turn)
  if (executive === "deterministic") {
    const advice = calls > 1 ? yield* consult(turn, briefing) : undefined
    return advice ? yield* following(briefing, advice) : planOf(briefing, "deterministic")
  }
  let advice: Advice | undefined
  for (let left = calls - 1; left >= 0; left--) {
    const { action, entity_id, parameters, evidence, reason } = yield* askModel(turn, briefing, advice)
    if (action === "propose_effect") {
      const plan = planOf(briefing, "model", parameters ?? undefined)
      return { ...plan, entity_id: entity_id ?? plan.entity_id, evidence }
    }
    if (action === "abandon")
      return yield* new NoPlan({ outcome: { state: "abandoned", reason: `the model gave up: ${reason}` } })
    if (action === "wait") return yield* noPlanYet(`the model waits: ${reason}`)
    if (action === "complete") return yield* noPlanYet("the model calls it complete, but that is not observed")
    if (left === 0) break
    if (action === "query_world") briefing = briefingFor(turn, entity_id === null ? [] : [entity_id])
    else advice = (yield* consult(turn, briefing)) ?? { parameters: null, reason: "there is no specialist" }
  }
  return yield* noPlanYet("the model did not come to a decision")
})
