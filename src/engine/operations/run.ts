import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, Feedback, operation, toggle } from "../../contract/mod.ts"
import { localTime, section } from "../../platform/mod.ts"
import { leaseErrors } from "../errors.ts"
import { MODE_MEANS } from "../rules/policy.ts"
import { EngineEvent, Goal, Mode, PluginFailure, Proposal } from "../rules/records.ts"
import { loop, settleDown } from "../runtime/loop.ts"
import { Session, withSession } from "../runtime/session.ts"
import * as State from "../storage/state.ts"
import { Events, liveGoals, openProposals } from "../storage/tables.ts"
import { failureLines, goalLines, idleNotice, pendingLines } from "../text/records.ts"

/** Steps that a later event of the same action tells better. */
const MINOR_EVENTS = ["attempt_prepared", "attempt_receipt_recorded", "strategy_evaluated"]
const isNotable = ({ type }: EngineEvent): boolean => !MINOR_EVENTS.includes(type)

/** Gives a step that yields the events stored since it last ran. */
const eventsFromNow = Effect.gen(function* () {
  const { read } = yield* Session
  let seen = (yield* read(Events.list({ last: 1 })))[0]?.id ?? null
  return Effect.gen(function* () {
    const events = yield* read(Events.after(seen, 10_000))
    seen = events.at(-1)?.id ?? seen
    return events
  })
})

const runForever = Effect.gen(function* () {
  const { read, registry } = yield* Session
  const { note, warn } = yield* Feedback
  const { mode } = yield* read(State.autonomy.get)
  const news = yield* eventsFromNow
  yield* note(`Running in ${mode} mode: ${MODE_MEANS[mode]}. Ctrl-C stops it.`)
  if (mode === "observe") yield* note(`To let it act: ${command`engine autonomy mode supervised`}, or delegated.`)
  for (const { plugin, reason } of registry.failures) yield* warn(`${plugin} did not load: ${reason}`)
  const tell = Effect.flatMap(news, (events) =>
    Effect.forEach(events.filter(isNotable), (each) =>
      note(`${localTime(each.created_at)}  ${each.subject}  ${each.message}`),
    ),
  )
  return yield* loop(Effect.asVoid(tell), (message) => warn(`a cycle failed, and will be tried again: ${message}`))
})

const runOnce = Effect.gen(function* () {
  const { read } = yield* Session
  const { progress } = yield* Feedback
  const news = yield* eventsFromNow
  const cycles = yield* settleDown(progress("waiting for what was started"))
  const rest = Effect.all({ goals: liveGoals, proposals: openProposals, plugin_failures: State.pluginFailures.get })
  return { mode: (yield* read(State.autonomy.get)).mode, cycles, events: yield* news, ...(yield* read(rest)) }
})

export const run = operation({
  path: "engine run",
  description: "observe, propose, authorize, act and observe again, until stopped",
  grants: true,
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({ once: toggle("exit once there is nothing more to do and no action is still running") }),
  output: Schema.Struct({
    mode: Mode,
    cycles: Schema.Number,
    events: Schema.Array(EngineEvent),
    goals: Schema.Array(Goal),
    proposals: Schema.Array(Proposal),
    plugin_failures: Schema.Array(PluginFailure),
  }),
  errors: leaseErrors,
  run: ({ once }) => withSession(once ? runOnce : runForever),
  render: ({ mode, events, goals, proposals, plugin_failures }, style) => {
    const told = events.filter(isNotable).filter(({ type }) => type !== "proposal_pending_approval")
    const notice = goals.length > 0 ? idleNotice(style, mode) : []
    return [
      ...(told.length === 0 ? ["Nothing was done."] : told.map(({ subject, message }) => `${subject}  ${message}`)),
      ...failureLines(style, plugin_failures),
      ...section(style, "Goals", goalLines(style, goals)),
      ...pendingLines(style, proposals),
      "",
      ...notice,
      notice.length === 0 && style.next(command`engine status`),
    ]
  },
})
