import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NonBlank, operation, operationWithLocalStep, optional } from "../../contract/mod.ts"
import { canonical, isoNow, labelled, localTime, section } from "../../platform/mod.ts"
import { isOnServer } from "../../store/mod.ts"
import { leaseErrors, Superseded, UnknownId, WrongState } from "../errors.ts"
import { outcomeOf } from "../rules/lifecycle.ts"
import { dispatches } from "../rules/policy.ts"
import { Attempt, isIn, OPEN_PROPOSAL_STATES, Proposal } from "../rules/records.ts"
import { settleDown } from "../runtime/loop.ts"
import { withSession } from "../runtime/session.ts"
import * as State from "../storage/state.ts"
import { Attempts, Goals, log, Proposals } from "../storage/tables.ts"
import { approval, pendingLines, tableOr } from "../text/records.ts"
import { callerName, idArgument, limitFlag, onOne, reading, readsRecords, writing } from "./shared.ts"

export const list = operation({
  ...readsRecords,
  path: "engine autonomy proposals list",
  description: "list what the engine has proposed, and what became of it",
  input: Schema.Struct({ state: optional(Proposal.fields.state, "only proposals in this state"), limit: limitFlag }),
  output: Schema.Struct({ proposals: Schema.Array(Proposal) }),
  errors: [],
  run: ({ state, limit: last }) =>
    reading(Effect.all({ proposals: Proposals.list({ states: state && [state], last }) })),
  render: ({ proposals }, style) => [
    ...tableOr(style, "There is no proposal.", proposals, ({ id, created_at, state, summary }) => ({
      id,
      time: localTime(created_at),
      state,
      action: summary,
    })),
    ...pendingLines(style, proposals),
  ],
})

const Detailed = Schema.Struct({ ...Proposal.fields, attempt: Schema.NullOr(Attempt) })

const detailed = (proposal: Proposal) =>
  Effect.map(
    Attempts.list({ subjects: [proposal.enrollment_id ?? proposal.goal_id], since: Date.parse(proposal.created_at) }),
    (attempts) => ({ ...proposal, attempt: attempts.find(({ proposal_id }) => proposal_id === proposal.id) ?? null }),
  )

export const inspect = operation({
  ...readsRecords,
  path: "engine autonomy proposals inspect",
  description: "show one proposal, with the exact request that an approval covers",
  ...onOne("proposal"),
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
      ["decided", each.decision && `by ${each.decision.by}, ${localTime(each.decision.at)}`],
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
        by: superseded_by ?? null,
        message: superseded_by
          ? `${id} was not run: the request is no longer the same, and ${superseded_by} takes its place`
          : `${id} was not run: ${reason}`,
        hint: superseded_by ? command`engine autonomy proposals inspect ${superseded_by}` : command`engine status`,
      })
    : new WrongState({
        message: `${id} is ${state}${reason ? `: ${reason}` : ""}`,
        hint: command`engine autonomy proposals list`,
      })

const openProposal = (id: string) =>
  Effect.filterOrFail(Proposals.get(id), (each) => isIn(OPEN_PROPOSAL_STATES, each), notOpen)

const decisionBy = (by: string) => Effect.zipWith(State.autonomy.get, isoNow, ({ epoch }, at) => ({ by, at, epoch }))

/** How soon an action's deadline must be for `approve` to stay and see it through. */
const PATIENCE_MS = 30_000

export const approve = operationWithLocalStep({
  path: "engine autonomy proposals approve",
  description: "approve one request, once; it runs only if a fresh look gives the same request",
  grants: true,
  effect: "writes",
  ...onOne("proposal"),
  output: Detailed,
  errors: [...leaseErrors, UnknownId, WrongState, Superseded],
  local: {
    args: idArgument("proposal"),
    run: Effect.fnUntraced(function* (args, send) {
      const approved = yield* send(args)
      // An approval that went to a server is for that server's engine to act on.
      if (yield* isOnServer) return approved
      const seeThrough = settleDown(Effect.void, { only: approved.goal_id, patienceMs: PATIENCE_MS })
      yield* Effect.catchTag(withSession(seeThrough), "lease_held", () => Effect.void)
      const outcome = yield* reading(Effect.flatMap(Proposals.load(approved.id), detailed))
      return outcome.state === "approved" || outcome.state === "dispatched" ? outcome : yield* notOpen(outcome)
    }),
  },
  run: Effect.fnUntraced(function* ({ id }) {
    const by = yield* callerName
    const proposal = yield* openProposal(id)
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
  }, writing),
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
  run: Effect.fnUntraced(function* ({ id, reason = "no reason given" }) {
    const by = yield* callerName
    const proposal = yield* openProposal(id)
    const goal = yield* Goals.load(proposal.goal_id)
    yield* Goals.save({ ...goal, turns: goal.turns + 1, reason: `${proposal.id} was rejected` })
    yield* log("proposal_rejected", proposal.id, `${by} rejected it: ${reason}`, { request: proposal.request })
    return yield* Proposals.save({ ...proposal, state: "rejected", reason, decision: yield* decisionBy(by) })
  }, writing),
  render: ({ id, summary }, style) => [`Rejected ${id}: ${summary}`, style.next(command`engine status`)],
})
