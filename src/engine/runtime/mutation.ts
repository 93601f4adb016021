// Takes a plan through proposal, validation, request, policy, authorization and admission. `attempts.ts` then sends it.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { canonical, DAY_MS, HOUR_MS, isoTime, same } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { RoleFailed } from "../errors.ts"
import { ask } from "../plugin/call.ts"
import { Concretized } from "../plugin/protocol.ts"
import { serving } from "../plugin/registry.ts"
import { admit, authorize, bindingOf, type Draft, invalidities, toRequest } from "../rules/admission.ts"
import { actionBudgetsSpent } from "../rules/budget.ts"
import { decide, isApprovedInAdvance, modeUnder } from "../rules/policy.ts"
import type { Attempt, Proposal, Request } from "../rules/records.ts"
import { SHADOW_SPACING_MS } from "../rules/shadow.ts"
import { isRecent } from "../rules/timing.ts"
import { isStale, viewOf } from "../rules/world.ts"
import { supersede } from "../storage/authority.ts"
import { loadOpenWork, type OpenWork } from "../storage/open-work.ts"
import type { Table } from "../storage/table.ts"
import { Attempts, Enrollments, Goals, log, Mandates, Proposals, Shadows } from "../storage/tables.ts"
import { dispatch } from "./attempts.ts"
import type { Plan } from "./brains.ts"
import { Session, type Step } from "./session.ts"
import { type Outcome, payerOf, type Turn, waiting } from "./turn.ts"

/** How long a request that a person rejected is not proposed again. */
const QUIET_MS = DAY_MS
const RECHECK_MS = 1000

/** Everything that the request depends on, from the open work as read in this transaction. `own` is its attempt, if any. */
const circumstancesOf = Effect.fnUntraced(function* (
  openWork: OpenWork,
  turn: Turn,
  draft: Draft,
  request: Request,
  approved: boolean,
  own?: string,
) {
  const now = yield* Clock.currentTimeMillis
  const { autonomy, snapshotRevision } = openWork
  const current = <A extends { readonly id: string }>(open: Iterable<A>, table: Table<A>, id: string) => {
    const found = Array.from(open).find((each) => each.id === id)
    return found ? Effect.succeed(found) : table.load(id)
  }
  const goal = yield* current(openWork.goals, Goals, turn.goal.id)
  const enrollments = turn.enrollment ? [yield* current(openWork.enrollments, Enrollments, turn.enrollment.id)] : []
  const target = openWork.targets.find(({ id }) => id === request.target_id)
  const payers = [goal, ...enrollments]
  const recent = yield* Attempts.list({ subjects: payers.map(({ id }) => id), since: now - HOUR_MS })
  const spentBy = ({ id, budget }: (typeof payers)[number]) => {
    const actions = recent
      .filter(
        (each) => each.id !== own && each.state !== "aborted_before_io" && [each.payer, each.goal_id].includes(id),
      )
      .map((each) => ({ at: Date.parse(each.created_at), entity_id: each.request.entity_id }))
    return actionBudgetsSpent(budget, actions, request.entity_id, now)
  }
  const mandate = yield* current(openWork.mandates.values(), Mandates, goal.mandate_id)
  const mode = modeUnder(mandate, autonomy.mode)
  return {
    request,
    proposed: draft.parameters,
    capability: turn.capability,
    fingerprint: turn.fingerprint,
    mandate,
    enrollments,
    mode,
    spent: payers.flatMap(spentBy),
    approved: approved || isApprovedInAdvance(mandate),
    now,
    autonomy: { ...autonomy, mode },
    goal,
    snapshotRevision,
    targetIsFresh: target !== undefined && !isStale(target, now),
    rival: openWork.attempts.find(({ id, resource }) => id !== own && resource === turn.resource)?.id,
  }
})

const undecided = (turn: Turn, draft: Draft) => ({
  ...draft,
  goal_id: turn.goal.id,
  goal_version: turn.goal.version,
  effect_id: turn.assessment.unmet.effect.id,
  enrollment_id: turn.enrollment?.id ?? null,
  target_id: turn.assessment.entity.target_id,
  resource: turn.resource,
  risk: turn.capability.risk_class,
  request: null,
  summary: `${draft.family} on ${draft.entity_id} with ${canonical(draft.parameters)}`,
  binding: null,
  decision: null,
  superseded_by: null,
})

const VERBS: Readonly<Partial<Record<Proposal["state"], string>>> = {
  shadow: "would have done",
  pending_approval: "waits for approval",
  rejected: "denied",
  deferred: "deferred",
  dispatched: "authorized",
}

const logProposal = (proposal: Proposal): Query =>
  log(
    `proposal_${proposal.state === "rejected" ? "denied" : proposal.state}`,
    proposal.id,
    `${VERBS[proposal.state]}: ${proposal.summary}${["rejected", "deferred"].includes(proposal.state) ? ` (${proposal.reason})` : ""}`,
    { goal_id: proposal.goal_id, request: proposal.request, policy: proposal.policy },
  )

const refuse = Effect.fnUntraced(function* (turn: Turn, draft: Draft, faults: ReadonlyArray<string>) {
  const reason = faults.join("; ")
  const policy = { outcome: "DENY", reasons: faults } as const
  const stored = Proposals.add({ ...undecided(turn, draft), state: "rejected", reason, policy })
  yield* (yield* Session).write(Effect.flatMap(stored, logProposal))
  return yield* new RoleFailed({ message: `an invalid proposal was refused: ${reason}` })
})

const addShadow = ({ goal, assessment: { unmet } }: Turn, proposal: Proposal, now: number) =>
  Effect.gen(function* () {
    const recent = yield* Shadows.list({ subjects: [proposal.resource], since: now - SHADOW_SPACING_MS + 1 })
    if (recent.some(({ parameters }) => same(parameters, proposal.parameters))) return
    yield* Shadows.add({
      ...proposal,
      state: "open",
      proposal_id: proposal.id,
      condition: unmet.effect.condition,
      preferences: goal.preferences,
      gap: unmet.gap ?? null,
    })
  })

interface Ruling extends Outcome {
  readonly admitted?: { readonly attempt: Attempt; readonly approved: boolean }
}

/** Policy, authorization and admission, in one transaction. */
const ruleOn = (
  turn: Turn,
  draft: Draft,
  request: Request,
  summary: string | undefined,
  generation: number,
  approval: string | undefined,
): Query<Ruling> =>
  Effect.gen(function* () {
    const binding = bindingOf(request, turn.goal, turn.fingerprint)
    const subjects = [turn.resource]
    const openWork = yield* loadOpenWork
    const open = openWork.proposals.find(({ resource }) => resource === turn.resource)
    const { epoch } = openWork.autonomy
    const approved = open?.state === "approved" && open.binding === binding && open.decision?.epoch === epoch
    const circumstances = yield* circumstancesOf(openWork, turn, draft, request, approved)
    const { now, mode } = circumstances
    if (mode === "paused") return waiting("the mode is paused")
    // This request was made without knowing of the approval, so it says nothing against it.
    if (open?.state === "approved" && open.id !== approval && !approved) {
      return { state: "active", reason: `${open.id} was approved meanwhile`, wakeAt: now }
    }

    const rejected = (yield* Proposals.list({ subjects, states: ["rejected"], last: 100 })).findLast(
      (each) => each.binding === binding && each.decision && isRecent(Date.parse(each.decision.at), now, QUIET_MS),
    )
    if (rejected?.decision) {
      return waiting(`${rejected.id} asked the same and was rejected`, Date.parse(rejected.decision.at) + QUIET_MS)
    }

    const policy = decide(circumstances)
    const fields = { ...undecided(turn, draft), request, binding, policy, ...(summary && { summary }) }
    const store = Effect.fnUntraced(function* (state: Proposal["state"], why: ReadonlyArray<string>) {
      const settled = { ...fields, state, reason: why.join("; ") }
      const proposal = yield* approved
        ? Proposals.save({ ...open, ...settled, decision: open.decision })
        : Proposals.add(settled)
      if (open && !approved) yield* supersede(open, `${proposal.id} takes its place`, proposal.id)
      yield* logProposal(proposal)
      return proposal
    })

    if (policy.outcome === "DENY") return waiting(`denied: ${(yield* store("rejected", policy.reasons)).reason}`)
    if (mode === "observe") {
      const shadow = yield* store("shadow", ["the mode is observe"])
      yield* addShadow(turn, shadow, now)
      return waiting(`nothing is dispatched in observe mode; it would ${shadow.summary}`)
    }
    if (policy.outcome === "DEFER") {
      const until = Math.max(
        ...circumstances.spent.map((each) => each.until),
        Date.parse(circumstances.mandate?.valid_from ?? ""),
      )
      return waiting((yield* store("deferred", policy.reasons)).reason, Math.min(until, now + DAY_MS))
    }
    if (policy.outcome === "REQUIRE_APPROVAL") {
      const isAsked = open?.state === "pending_approval" && open.binding === binding
      return waiting(`${(isAsked ? open : yield* store("pending_approval", policy.reasons)).id} waits for approval`)
    }

    const authorization = authorize(circumstances, fields)
    const admission = admit(authorization, circumstances)
    if (Either.isLeft(admission)) return waiting((yield* store("deferred", admission.left)).reason, now + RECHECK_MS)
    const proposal = yield* store("dispatched", [])
    const attempt = yield* Attempts.add({
      state: "prepared",
      reason: "about to be sent",
      proposal_id: proposal.id,
      goal_id: turn.goal.id,
      payer: payerOf(turn),
      resource: turn.resource,
      summary: proposal.summary,
      request,
      authorization,
      lease_generation: generation,
      receipt: null,
      effect: null,
      plan: { key: turn.planKey, parameters: draft.parameters },
      since: isoTime(now),
      wake_at: null,
    })
    yield* log("attempt_prepared", attempt.id, `admitted ${proposal.id}`, { request, authorization })
    return { state: "active", reason: `${attempt.id} is under way`, admitted: { attempt, approved } }
  })

/** Takes a plan as far as it may go, which is to the executor at most. `approval` is the one that its turn began with. */
export const submit = (
  turn: Turn,
  { shown, ...plan }: Plan,
  approval: string | undefined,
): Step<Outcome & { readonly acted: boolean }, RoleFailed> =>
  Effect.gen(function* () {
    const { write, nonce, generation } = yield* Session
    const { situation, capability, plugin, assessment } = turn
    const { family } = capability
    const draft = { ...plan, family, snapshot_revision: situation.world.revision }
    const faults = invalidities(draft, assessment.unmet.effect, capability, shown, situation)
    if (faults.length > 0) return yield* refuse(turn, draft, faults)

    const { target_id } = assessment.entity
    const identity = { plugin_id: plugin.manifest.id, family, target_id, entity_id: draft.entity_id }
    const controller = yield* serving(plugin.roles.controllers, family)
    const input = {
      proposal: { ...identity, parameters: draft.parameters, nonce: yield* nonce },
      world: viewOf(situation.world, [target_id], situation.now),
    }
    const answer = yield* ask(controller, input, (copy) => controller.concretize(copy), Concretized)
    const request = toRequest(identity, answer, capability, yield* Clock.currentTimeMillis)
    if (Either.isLeft(request)) return yield* refuse(turn, draft, request.left)

    const { admitted, ...outcome } = yield* write(
      ruleOn(turn, draft, request.right, answer.summary, generation, approval),
    )
    if (admitted) {
      const { attempt, approved } = admitted
      const recheck = loadOpenWork.pipe(
        Effect.flatMap((openWork) => circumstancesOf(openWork, turn, draft, attempt.request, approved, attempt.id)),
        Effect.map((circumstances) => admit(attempt.authorization, circumstances)),
      )
      yield* dispatch(attempt, recheck)
    }
    return { ...outcome, acted: admitted !== undefined }
  })
