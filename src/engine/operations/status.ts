import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  NoArguments,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { counted, labelled, localTime, Strings, section } from "../../platform/mod.ts"
import { isOnServer, Store } from "../../store/mod.ts"
import { UnknownId } from "../errors.ts"
import { loadRegistry } from "../plugin/registry.ts"
import { isLive } from "../rules/lease.ts"
import { MODE_MEANS } from "../rules/policy.ts"
import {
  Candidate,
  EngineEvent,
  Goal,
  isIn,
  Lease,
  LIVE_ROUTINE_STATES,
  OPEN_ROUTINE_STATES,
  PluginFailure,
  Routine,
} from "../rules/records.ts"
import { Snapshot, Target } from "../rules/world-records.ts"
import { latestSnapshot } from "../storage/snapshots.ts"
import * as State from "../storage/state.ts"
import { Candidates, Events, liveGoals, Routines } from "../storage/tables.ts"
import { trailOf } from "../storage/trail.ts"
import {
  activityLines,
  choicesUnder,
  failureLines,
  goalLines,
  idleNotice,
  rowsUnder,
  tableOr,
} from "../text/records.ts"
import { AutonomyReport, autonomyReport } from "./autonomy-report.ts"
import { reading } from "./shared.ts"

const Status = Schema.Struct({
  store: Schema.String,
  /** Null when no engine is running. */
  lease: Schema.NullOr(Lease),
  executive: Schema.String,
  plugins: Strings,
  plugin_failures: Schema.Array(PluginFailure),
  targets: Schema.Array(Target),
  snapshot: Schema.NullOr(Snapshot),
  goals: Schema.Array(Goal),
  learning_candidates: Schema.Array(Candidate),
  routines: Schema.Array(Routine),
  routine_candidates: Schema.Array(Routine),
  autonomy: AutonomyReport,
})

const storedStatus = Effect.gen(function* () {
  const lease = yield* State.lease.get
  const snapshot = yield* latestSnapshot
  const routines = yield* Routines.list({ states: OPEN_ROUTINE_STATES })
  return {
    lease: lease && isLive(lease, yield* Clock.currentTimeMillis) ? lease : null,
    executive: yield* State.executive.get,
    plugins: (yield* State.manifests.get).map(({ id }) => id),
    plugin_failures: yield* State.pluginFailures.get,
    targets: (yield* State.targets.get).filter(({ id }) => snapshot?.targets.some((each) => each.id === id)),
    snapshot: snapshot ?? null,
    goals: yield* liveGoals,
    learning_candidates: yield* Candidates.list({ states: ["shadow", "promoted"] }),
    routines: routines.filter((each) => isIn(LIVE_ROUTINE_STATES, each)),
    routine_candidates: routines.filter((each) => !isIn(LIVE_ROUTINE_STATES, each)),
    autonomy: yield* autonomyReport,
  }
})

export const status = operationWithLocalStep({
  path: "engine status",
  description: "show what the engine watches, what it did, and what waits for approval",
  effect: "reads",
  access: { reach: "store", sandbox: "whole", explorer: true },
  input: NoArguments,
  output: Status,
  errors: [],
  local: {
    args: NoArguments,
    // With no engine running, what matters is what the next one would load.
    run: Effect.fnUntraced(function* (args, send) {
      const stored = yield* send(args)
      if (stored.lease || (yield* isOnServer)) return stored
      const { plugins, failures } = yield* loadRegistry
      const ids = plugins.map(({ manifest }) => manifest.id)
      const ofRoles = stored.plugin_failures.filter(({ plugin }) => ids.some((id) => plugin.startsWith(`${id} `)))
      return { ...stored, plugins: ids, plugin_failures: [...failures, ...ofRoles] }
    }),
  },
  run: () => Effect.zipWith(Store, reading(storedStatus), ({ location }, rest) => ({ store: location, ...rest })),
  render: ({ lease, targets, goals, plugin_failures, routine_candidates, learning_candidates, autonomy }, style) => {
    const { mode, enrollments } = autonomy
    const hasWork = goals.length > 0 || enrollments.some(({ state }) => state === "enabled")
    const inUse = [...goals.flatMap(({ scope }) => scope.target_ids), ...enrollments.flatMap((each) => each.target_ids)]
    const sight = ({ id, available, confirmed_at, reason }: Target) => [
      id,
      available && confirmed_at ? `seen ${localTime(confirmed_at)}` : style.red(`unavailable: ${reason}`),
    ]
    const ready = routine_candidates
      .filter(({ state }) => state === "ready_for_approval")
      .map(({ id, goal }) => [id, goal.intent, command`engine routines approve ${id}`])
    const trials = [...learning_candidates, ...routine_candidates].filter(({ state }) => state === "shadow")
    const notice = hasWork ? idleNotice(style, mode) : []
    return [
      ...labelled(style, [
        ["engine", lease ? `running, started by ${lease.owner}` : "not running"],
        ["mode", `${mode}: ${MODE_MEANS[mode]}`],
        ["learning", trials.length > 0 && `${counted(trials.length, "candidate")} in shadow`],
      ]),
      ...rowsUnder(style, "Watching", targets.filter((each) => inUse.includes(each.id) || !each.available).map(sight)),
      ...failureLines(style, plugin_failures),
      ...section(style, "Goals", goalLines(style, goals)),
      ...activityLines(style, autonomy),
      ...choicesUnder(style, "Routines that proved themselves", ready),
      "",
      !hasWork && "It has no goal yet.",
      ...notice,
      notice.length === 0 &&
        style.next(hasWork ? (lease ? command`engine log` : command`engine run`) : command`engine setup --workspace`),
    ]
  },
})

export const log = operation({
  path: "engine log",
  description: "show the audit trail: every grant, proposal, decision, receipt and effect",
  effect: "reads",
  access: { reach: "store", sandbox: true, explorer: true },
  input: Schema.Struct({
    id: optional(NonBlank, "only the events of this goal, proposal, attempt or enrollment, and of what came of it"),
    limit: withDefault(wholeNumber(1, 10_000), 30, "how many of the latest events to show"),
  }),
  cli: { positionals: ["id"] },
  output: Schema.Struct({ events: Schema.Array(EngineEvent) }),
  errors: [UnknownId],
  run: Effect.fnUntraced(function* ({ id, limit }) {
    const events = yield* reading(
      id === undefined ? Events.list({ last: limit }) : trailOf(id.trim().toLowerCase(), limit),
    )
    // Whatever has an id was logged when it was made.
    if (id === undefined || events.length > 0) return { events }
    return yield* new UnknownId({ message: `nothing is recorded about ${id}`, hint: command`engine log` })
  }),
  render: ({ events }, style) => [
    ...tableOr(style, "Nothing is recorded.", events, (each) => ({
      time: localTime(each.created_at),
      about: each.subject,
      event: each.message,
    })),
    style.next(command`engine status`),
  ],
})
