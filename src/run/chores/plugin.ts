import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Runtime from "effect/Runtime"
import * as Schema from "effect/Schema"
import { Feedback } from "../../contract/mod.ts"
import { fingerprint, observed, type PluginApi } from "../../engine/mod.ts"
import { MINUTE_MS, recordOf } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import type { RunServices, Work } from "../as-engine.ts"
import { agentsSetting, type Slot, slotAt, slotsOf } from "../settings.ts"
import { choreSpecs, PLUGIN, preferenceOf, ROLES, START_AGENT, TARGETS } from "./catalog.ts"
import { makeExecutor } from "./executor.ts"
import { makeFileFailure } from "./file-failure.ts"
import { makeFlagFact } from "./flag-fact.ts"
import { makeLearn } from "./learn.ts"
import { memoryIn } from "./memory.ts"
import { look, merged, sceneOf } from "./providers.ts"
import { Item, type Scene } from "./queue.ts"
import { refreshTraces } from "./refresh-traces.ts"
import { releaseClaim } from "./release-claim.ts"
import { strikesAgainst, withEvent } from "./strikes.ts"

const families = [...choreSpecs.map(({ family }) => family), START_AGENT]

const ownGoal = Schema.decodeUnknownOption(
  Schema.Struct({
    goal: Schema.Struct({
      scope: Schema.Struct({ plugin_id: Schema.Literal(PLUGIN) }),
      preferences: recordOf(Schema.Number),
    }),
  }),
)

const preferencesIn = (events: ReadonlyArray<PluginApi.EngineEvent>) =>
  events
    .flatMap(({ type, data }) => (type === "goal_saved" ? Option.toArray(ownGoal(data)) : []))
    .map(({ goal }) => goal.preferences)

/** The goal of a chore, or of an agent's slot: that nothing waits in its queue. */
const emptyQueueGoal = (
  family: string,
  entity_id: string,
  slots: ReadonlyArray<Slot>,
  { threshold }: Scene,
): PluginApi.GoalDraft => {
  const spec = choreSpecs.find((each) => each.family === family)
  const slot = slotAt(slots, entity_id)
  if (spec ? spec.entity !== entity_id : !slot) throw new Error(`${family} does not apply to ${entity_id}`)
  const condition = { op: "eq", path: "observation:backlog", value: 0 } as const
  return {
    intent: spec?.intent ?? `Offer ready tasks to ${slot?.agent} (slot ${slot?.number})`,
    preferences: Object.fromEntries((spec?.thresholds ?? []).map((name) => [preferenceOf(name), threshold(name)])),
    desired_effects: [{ id: "empty", family, selector: { entity_ids: [entity_id] }, condition, parameters: {} }],
  }
}

const makePlugin = (
  store: PluginApi.PluginStore,
  slots: ReadonlyArray<Slot>,
  run: <A>(work: Work<A>) => Promise<A>,
): PluginApi.Plugin => {
  const memory = memoryIn(store)
  const chores = [refreshTraces, releaseClaim, makeFileFailure(), makeFlagFact(), makeLearn(memory)]
  const listeners = new Set<() => void>()

  const scene = sceneOf(memory)
  const executor = makeExecutor(chores, slots, memory, scene)

  return {
    configuration: { [START_AGENT]: slots },
    providers: Object.values(TARGETS).map((target_id) => ({
      id: target_id,
      target_id,
      poll_seconds: 30,
      freshness_seconds: 120,
      discover: () => [
        ...choreSpecs.filter(({ target }) => target === target_id).map(({ family }) => family),
        ...(target_id === TARGETS.tasks ? [START_AGENT] : []),
      ],
      observe: async () => ({
        target_id,
        coverage: "complete",
        ...merged(await run(look(target_id, chores, slots, memory))),
      }),
      subscribe: (changed) => {
        listeners.add(changed)
        return () => void listeners.delete(changed)
      },
    })),
    controllers: [
      {
        id: ROLES.controller,
        families,
        concretize: async ({ proposal: { family, entity_id }, world }) => {
          const item = Schema.decodeUnknownSync(Item, { onExcessProperty: "preserve" })(
            observed(world, entity_id, "next"),
          )
          const [strikes, now] = await run(Effect.all([memory.strikes.get, Clock.currentTimeMillis]))
          const slot = slotAt(slots, entity_id)
          return {
            parameters: item,
            summary: item.summary,
            // A retry after a failure is new work; any other repeat is not.
            idempotency_key: fingerprint([family, item, strikesAgainst(strikes, family, item, now)]).slice(0, 24),
            deadline_ms: slot && slot.timeoutMs + MINUTE_MS,
          }
        },
      },
    ],
    executors: [
      {
        id: ROLES.executor,
        families,
        dispatch: (request) => run(executor.dispatch(request)),
        poll: (_, request) => run(executor.follow(request, false)),
        cancel: (_, request) => run(executor.follow(request, true)),
      },
    ],
    oracles: [
      {
        id: ROLES.oracle,
        families,
        reconcile: async ({ request }) => ({ achieved: await run(executor.isAchieved(request)) }),
      },
    ],
    // The candidate stands even when the queue is empty, so that its goal and thresholds are there to be seen and set.
    strategies: choreSpecs.map(({ family, entity }) => ({
      id: family,
      evaluate: () => ({
        kind: "PROPOSE_GOAL_CANDIDATE",
        candidate: { template: family, entity_id: entity, parameters: {} },
      }),
    })),
    goal_compilers: [
      {
        id: ROLES.compiler,
        templates: families,
        compile: async ({ template, entity_id }) => emptyQueueGoal(template, entity_id, slots, await run(scene)),
      },
    ],
    lifecycle_observers: [
      {
        id: ROLES.observer,
        notify: (events) =>
          Effect.gen(function* () {
            const before = yield* memory.strikes.get
            const [strikes, preferences] = [events.reduce(withEvent, before), preferencesIn(events)]
            if (strikes === before && preferences.length === 0) return
            yield* memory.strikes.update(() => strikes)
            yield* memory.preferences.update((known) => Object.assign({}, known, ...preferences))
            for (const changed of listeners) changed()
          }).pipe(run),
      },
    ],
  }
}

export const choresFactory: Work<PluginApi.PluginFactory> = Effect.gen(function* () {
  const slots = slotsOf(yield* (yield* Settings).get(agentsSetting))
  const runPromise = Runtime.runPromise(yield* Effect.runtime<RunServices>())
  return ({ store }) => makePlugin(store, slots, (work) => runPromise(Effect.provide(work, Feedback.layerSilent)))
})
