import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, counted, Feedback, isoTime, NoArguments, operation, toggle } from "../../contract/mod.ts"
import { OwnerOnly, requireOwner } from "../../project/mod.ts"
import { ExecutiveDecision } from "../plugin/protocol.ts"
import { canonical } from "../rules/fingerprint.ts"
import { EngineEvent, Goal, Mode, PluginFailure, Proposal } from "../rules/records.ts"
import { droppedEntities, snapshotEntry, viewOf } from "../rules/world.ts"
import { Entity, Snapshot, WorldView } from "../rules/world-records.ts"
import { loop, settleDown } from "../runtime/cycle.ts"
import { ModelBrain } from "../runtime/model-brain.ts"
import { Session, withSession } from "../runtime/session.ts"
import * as State from "../storage/state.ts"
import { Events, liveGoals, openProposals } from "../storage/tables.ts"
import { idleNotice, indented, MODE_MEANS, section, when } from "./shared.ts"
import { goalLines, pendingLines } from "./views.ts"

/** Steps that a later event of the same action tells better. */
const MINOR_EVENTS = ["attempt_prepared", "attempt_receipt_recorded", "strategy_evaluated"]
const isNotable = ({ type }: EngineEvent): boolean => !MINOR_EVENTS.includes(type)

/** Gives a step that yields the events stored since it last ran. */
const eventsFromNow = Effect.gen(function* () {
  const { read } = yield* Session
  let seen = (yield* read(Events.list({ last: 1 })))[0]?.id ?? null
  return Effect.tap(
    Effect.suspend(() => read(Events.after(seen, 10_000))),
    (events) => {
      seen = events.at(-1)?.id ?? seen
    },
  )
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
      note(`${when(each.created_at)}  ${each.subject}  ${each.message}`),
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
  errors: [OwnerOnly],
  run: ({ once }) => Effect.zipRight(requireOwner, withSession(once ? runOnce : runForever)),
  render: ({ mode, events, goals, proposals, plugin_failures }, style) => {
    const told = events.filter(isNotable).filter(({ type }) => type !== "proposal_pending_approval")
    const notice = goals.length > 0 ? idleNotice(style, mode) : []
    return [
      ...(told.length === 0 ? ["Nothing was done."] : told.map(({ subject, message }) => `${subject}  ${message}`)),
      ...section(
        style,
        "Plugins that fail",
        plugin_failures.map(({ plugin, reason }) => `  ${plugin}: ${reason}`),
      ),
      ...section(style, "Goals", goalLines(style, goals)),
      ...pendingLines(style, proposals),
      "",
      ...notice,
      notice.length === 0 && style.next(command`engine status`),
    ]
  },
})

const SHOWN_OBSERVATIONS = 40

export const observe = operation({
  path: "engine world observe",
  description: "ask every target what it sees, and store the snapshot",
  effect: "writes",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    revision: Schema.Number,
    observed_at: Schema.String,
    targets: Snapshot.fields.targets,
    ...WorldView.fields,
    /** Entities whose id an earlier target has. */
    dropped: Schema.Array(Entity),
    plugin_failures: Schema.Array(PluginFailure),
  }),
  errors: [],
  run: () =>
    Effect.gen(function* () {
      const { watch, registry } = yield* Session
      const world = yield* watch.observe()
      const now = yield* Clock.currentTimeMillis
      return {
        revision: world.revision,
        observed_at: isoTime(now),
        targets: Array.from(world.targets.values(), ({ target }) => snapshotEntry(target, now)),
        ...viewOf(world, [...world.targets.keys()], now),
        dropped: droppedEntities(world),
        plugin_failures: registry.failures,
      }
    }).pipe(withSession),
  render: ({ revision, targets, entities, observations, dropped, plugin_failures }, style) => {
    const targetOf = new Map(entities.map(({ id, target_id }) => [id, target_id]))
    return [
      `Snapshot ${revision}: ${counted(entities.length, "entity", "entities")}`,
      ...targets.flatMap(({ id, stale, reason }) => {
        const own = observations.filter(({ entity_id, value }) => targetOf.get(entity_id) === id && value !== null)
        const rows = own
          .slice(0, SHOWN_OBSERVATIONS)
          .map(({ entity_id, property, value, unit }) => [
            entity_id,
            property,
            `${canonical(value).slice(0, 100)} ${unit ?? ""}`,
          ])
        return [
          "",
          style.bold(id) + (stale ? style.red(`  stale: ${reason}`) : ""),
          ...indented(style, rows),
          own.length > rows.length && style.dim(`  and ${own.length - rows.length} more, under --json`),
        ]
      }),
      ...section(
        style,
        "Dropped: an earlier target has the id",
        indented(
          style,
          dropped.map(({ id, target_id }) => [id, target_id]),
        ),
      ),
      ...section(
        style,
        "Plugins that fail",
        plugin_failures.map(({ plugin, reason }) => `  ${plugin}: ${reason}`),
      ),
      style.next(command`engine status`),
    ]
  },
})

/** A made-up question, so that a canary sends nothing of the user's. */
const CANARY = {
  goal: { id: "canary", version: 1, intent: "Keep the lamp on", mode: "maintain", preferences: {} },
  effect: {
    id: "lit",
    family: "lamp.switch",
    selector: { entity_ids: ["lamp"] },
    condition: { op: "eq", path: "observation:on", value: true },
    parameters: { on: true },
  },
  entity_id: "lamp",
  results: [{ effect_id: "lit", truth: false, reason: "on of lamp is false (wanted: true)", evidence: [] }],
  capability: {
    family: "lamp.switch",
    effect_schema: { type: "object", properties: { on: { type: "boolean" } }, required: ["on"] },
    limits: {},
    risk_class: "low",
  },
  world: { entities: [], relations: [], observations: [], truncated: false },
} as const

export const canary = operation({
  path: "engine model canary",
  description: "send one made-up decision to the language model, and show its answer and usage",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    model: Schema.String,
    decision: ExecutiveDecision,
    usage: Schema.Struct({ input_tokens: Schema.Number, output_tokens: Schema.Number }),
  }),
  errors: [],
  run: () =>
    Effect.map(
      Effect.flatMap(ModelBrain, (brain) => brain.decide(CANARY, undefined)),
      ({ model, value, usage }) => ({ model, decision: value, usage }),
    ),
  render: ({ model, decision, usage }, style) => [
    `${model} answered ${decision.action} ${canonical(decision.parameters)}: ${decision.reason}`,
    `${counted(usage.input_tokens, "token")} in, ${usage.output_tokens} out`,
    style.next(command`config set engine.executive model`),
  ],
})
