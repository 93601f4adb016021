import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  activeRemote,
  command,
  isoTime,
  labelled,
  NoArguments,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { OwnerOnly, requireOwner } from "../../project/mod.ts"
import { Superseded, UnknownId, WrongState } from "../errors.ts"
import { canonical } from "../rules/fingerprint.ts"
import { dispatches } from "../rules/lifecycle.ts"
import { Attempt, Proposal, Shadow } from "../rules/records.ts"
import { saveAttempt } from "../runtime/attempts.ts"
import { settleDown } from "../runtime/cycle.ts"
import { withSession } from "../runtime/session.ts"
import * as State from "../storage/state.ts"
import type { Sql } from "../storage/table.ts"
import { Attempts, Goals, log, Proposals, Shadows } from "../storage/tables.ts"
import { approval, asOwner, idArgument, reading, section, tableOr, when, writing } from "./shared.ts"
import { outcomeOf, pendingLines } from "./views.ts"

const limit = withDefault(wholeNumber(1, 10_000), 50, "how many of the latest to list")

export const list = operation({
  path: "engine autonomy proposals list",
  description: "list what the engine has proposed, and what became of it",
  effect: "reads",
  input: Schema.Struct({ state: optional(Proposal.fields.state, "only proposals in this state"), limit }),
  output: Schema.Struct({ proposals: Schema.Array(Proposal) }),
  errors: [],
  run: ({ state, limit: last }) =>
    reading(Effect.all({ proposals: Proposals.list({ states: state && [state], last }) })),
  render: ({ proposals }, style) => [
    ...tableOr(
      style,
      "There is no proposal.",
      ["id", "time", "state", "action"],
      proposals.map((each) => [each.id, when(each.created_at), each.state, each.summary]),
    ),
    ...pendingLines(style, proposals),
  ],
})

const Detailed = Schema.Struct({ ...Proposal.fields, attempt: Schema.NullOr(Attempt) })
type Detailed = typeof Detailed.Type

const detailed = (proposal: Proposal): Sql<Detailed> =>
  Effect.map(
    Attempts.list({ subjects: [proposal.enrollment_id ?? proposal.goal_id], since: Date.parse(proposal.created_at) }),
    (attempts) => ({ ...proposal, attempt: attempts.find(({ proposal_id }) => proposal_id === proposal.id) ?? null }),
  )

export const inspect = operation({
  path: "engine autonomy proposals inspect",
  description: "show one proposal, with the exact request that an approval covers",
  effect: "reads",
  input: idArgument("proposal"),
  cli: { positionals: ["id"] },
  output: Detailed,
  errors: [UnknownId],
  run: ({ id }) => reading(Effect.flatMap(Proposals.get(id), detailed)),
  render: (each, style) => [
    ...labelled(style, [
      [each.id, each.summary],
      ["state", [each.state, each.reason].filter(Boolean).join(": ")],
      ["for", `${each.goal_id}, proposed by ${each.proposed_by}`],
      ["uses", `${each.family} (${each.risk} risk) on ${each.entity_id}`],
      ["evidence", each.evidence.join(", ") || undefined],
      ["decided", each.decision && `by ${each.decision.by}, ${when(each.decision.at)}`],
      ["attempt", each.attempt && `${each.attempt.id}, ${outcomeOf(each.attempt)}: ${each.attempt.reason}`],
    ]),
    ...section(
      style,
      "Request",
      labelled(
        style,
        Object.entries(each.request?.parameters ?? {}).map(([name, value]) => [
          name,
          typeof value === "string" ? value : canonical(value),
        ]),
        2,
      ),
    ),
    style.next(each.state === "pending_approval" ? approval(each.id) : command`engine log ${each.id}`),
  ],
})

const notOpen = ({ id, state, reason, superseded_by }: Proposal) =>
  state === "superseded"
    ? new Superseded({
        message: superseded_by
          ? `${id} was not run: the request is no longer the same, and ${superseded_by} takes its place`
          : `${id} was not run: ${reason}`,
        hint: superseded_by ? command`engine autonomy proposals inspect ${superseded_by}` : command`engine status`,
      })
    : new WrongState({
        message: `${id} is ${state}${reason ? `: ${reason}` : ""}`,
        hint: command`engine autonomy proposals list`,
      })

const decisionBy = (by: string) =>
  Effect.zipWith(State.autonomy.get, Clock.currentTimeMillis, ({ epoch }, now) => ({ by, at: isoTime(now), epoch }))

/** How soon an action's deadline must be for `approve` to stay and see it through. */
const PATIENCE_MS = 30_000

export const approve = operationWithLocalStep({
  path: "engine autonomy proposals approve",
  description: "approve one request, once; it runs only if a fresh look gives the same request",
  grants: true,
  effect: "writes",
  input: idArgument("proposal"),
  cli: { positionals: ["id"] },
  output: Detailed,
  errors: [UnknownId, WrongState, Superseded, OwnerOnly],
  local: {
    args: idArgument("proposal"),
    run: (args, send) =>
      Effect.gen(function* () {
        yield* requireOwner
        const approved = yield* send(args)
        const current = reading(Effect.flatMap(Proposals.load(approved.id), detailed))
        // An approval that went to a server is for that server's engine to act on.
        if (Option.isSome(yield* activeRemote)) return approved
        yield* Effect.catchIf(
          withSession(settleDown(Effect.void, { only: approved.goal_id, patienceMs: PATIENCE_MS })),
          ({ _tag }) => _tag === "lease_held",
          () => Effect.void,
        )
        const outcome = yield* current
        return outcome.state === "approved" || outcome.state === "dispatched" ? outcome : yield* notOpen(outcome)
      }),
  },
  run: ({ id }) =>
    writing((by) =>
      Effect.gen(function* () {
        const proposal = yield* Proposals.get(id)
        if (proposal.state !== "pending_approval" && proposal.state !== "approved") return yield* notOpen(proposal)
        const { mode } = yield* State.autonomy.get
        if (!dispatches(mode)) {
          const hint = command`engine autonomy mode supervised`
          return yield* new WrongState({ message: `the mode is ${mode}, so nothing can be dispatched`, hint })
        }
        yield* log("proposal_approved", proposal.id, `${by} approved: ${proposal.summary}`, {
          request: proposal.request,
        })
        return yield* detailed(
          yield* Proposals.save({ ...proposal, state: "approved", reason: "", decision: yield* decisionBy(by) }),
        )
      }),
    ),
  render: ({ id, summary, attempt }, style) => {
    if (!attempt) {
      return [
        `Approved ${id}. The running engine will look again, and act if the request is unchanged.`,
        style.next(command`engine status`),
      ]
    }
    const isOpen = attempt.wake_at !== null
    return [
      `Approved ${id}: ${summary}`,
      `${attempt.id}  ${outcomeOf(attempt)}${isOpen ? "; an engine must run to follow it" : `: ${attempt.reason}`}`,
      style.next(isOpen ? command`engine run` : command`engine status`),
    ]
  },
})

export const reject = operation({
  path: "engine autonomy proposals reject",
  description: "turn a proposal down; the same request is not proposed again for 24 hours",
  effect: "writes",
  input: Schema.Struct({ ...idArgument("proposal").fields, reason: optional(NonBlank, "why, for the audit trail") }),
  cli: { positionals: ["id"] },
  output: Proposal,
  errors: [UnknownId, WrongState, Superseded],
  run: ({ id, reason = "no reason given" }) =>
    writing((by) =>
      Effect.gen(function* () {
        const proposal = yield* Proposals.get(id)
        if (proposal.state !== "pending_approval" && proposal.state !== "approved") return yield* notOpen(proposal)
        const goal = yield* Goals.load(proposal.goal_id)
        yield* Goals.save({ ...goal, turns: goal.turns + 1, reason: `${proposal.id} was rejected` })
        yield* log("proposal_rejected", proposal.id, `${by} rejected it: ${reason}`, { request: proposal.request })
        return yield* Proposals.save({ ...proposal, state: "rejected", reason, decision: yield* decisionBy(by) })
      }),
    ),
  render: ({ id, summary }, style) => [`Rejected ${id}: ${summary}`, style.next(command`engine status`)],
})

export const attemptsList = operation({
  path: "engine autonomy attempts list",
  description: "list what was dispatched, with each receipt and observed effect",
  effect: "reads",
  input: Schema.Struct({ state: optional(Attempt.fields.state, "only attempts in this state"), limit }),
  output: Schema.Struct({ attempts: Schema.Array(Attempt) }),
  errors: [],
  run: ({ state, limit: last }) => reading(Effect.all({ attempts: Attempts.list({ states: state && [state], last }) })),
  render: ({ attempts }, style) => [
    ...tableOr(
      style,
      "Nothing was dispatched.",
      ["id", "time", "outcome", "action"],
      attempts.map((each) => [each.id, when(each.created_at), outcomeOf(each), each.summary]),
    ),
    style.next(command`engine log`),
  ],
})

export const attemptsClose = operationWithLocalStep({
  path: "engine autonomy attempts close",
  description: "give up on an attempt whose outcome is unknown, which frees its resource for a new one",
  grants: true,
  effect: "writes",
  input: idArgument("attempt"),
  cli: { positionals: ["id"] },
  output: Attempt,
  errors: [UnknownId, WrongState, OwnerOnly],
  local: asOwner(idArgument("attempt")),
  run: ({ id }) =>
    writing((by) =>
      Effect.gen(function* () {
        const attempt = yield* Attempts.get(id)
        if (attempt.state === "closed_unknown") return attempt
        if (attempt.state !== "recovery_required") {
          return yield* new WrongState({
            message: `${attempt.id} is ${attempt.state}; only one that is recovery_required can be closed`,
            hint: command`engine autonomy attempts list`,
          })
        }
        const since = isoTime(yield* Clock.currentTimeMillis)
        return yield* saveAttempt({ ...attempt, state: "closed_unknown", reason: `closed by ${by}`, since })
      }),
    ),
  render: ({ id }, style) => [`Closed ${id}. Its goal may now act again.`, style.next(command`engine status`)],
})

export const shadowReport = operation({
  path: "engine autonomy shadow-report",
  description: "say how often what the engine would have done in observe mode came about without it",
  effect: "reads",
  input: NoArguments,
  output: Schema.Struct({
    families: Schema.Array(
      Schema.Struct({
        family: Schema.String,
        shadows: Schema.Record({ key: Shadow.fields.state, value: Schema.Number }),
        /** Of those that were scored; null if none was. */
        agreement: Schema.NullOr(Schema.Number),
      }),
    ),
  }),
  errors: [],
  run: () =>
    Effect.map(reading(Shadows.list()), (all) => ({
      families: Object.entries(Arr.groupBy(all, ({ family }) => family)).map(([family, own]) => {
        const count = (wanted: Shadow["state"]) => own.filter(({ state }) => state === wanted).length
        const [agreed, contradicted, unanswered] = [count("agreed"), count("contradicted"), count("unanswered")]
        const scored = agreed + contradicted + unanswered
        const shadows = { agreed, contradicted, unanswered, aided: count("aided"), open: count("open") }
        return { family, shadows, agreement: scored === 0 ? null : agreed / scored }
      }),
    })),
  render: ({ families }, style) => [
    ...tableOr(
      style,
      "There is no shadow yet. They are recorded while the engine runs in observe mode.",
      ["capability", "agreed", "contradicted", "unanswered", "aided", "open", "agreement"],
      families.map(({ family, shadows, agreement }) => [
        family,
        ...Object.values(shadows).map(String),
        agreement === null ? "" : `${Math.round(agreement * 100)}%`,
      ]),
    ),
    style.next(command`engine autonomy proposals list --state shadow`),
  ],
})
