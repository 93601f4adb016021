// Goals whose every action a person approves when they set them, and an engine that works on nothing else.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { isoNow, isoTime } from "../../platform/mod.ts"
import { type Query, Store } from "../../store/mod.ts"
import { fingerprintsFor, loadRegistryOf, resourcesIn } from "../plugin/registry.ts"
import { RELEASED } from "../rules/lease.ts"
import { APPROVED_IN_ADVANCE } from "../rules/policy.ts"
import type { Attempt, GoalSpec, Scope } from "../rules/records.ts"
import { saveAttempt } from "../runtime/attempts.ts"
import { loop } from "../runtime/loop.ts"
import { withSessionOf } from "../runtime/session.ts"
import { endGoal, grantGoal, personalTerms } from "../storage/authority.ts"
import { loadOpenWork } from "../storage/open-work.ts"
import * as State from "../storage/state.ts"

interface Grant {
  readonly goals: ReadonlyArray<{ readonly spec: GoalSpec; readonly scope: Scope }>
  readonly by: string
  readonly expiresAt: number
  readonly actionsPerHour: number
}

/** Loads the plugin, and gives the query that stores a grant, which the caller runs in one transaction with its own. */
export const granting = Effect.fnUntraced(function* (pluginId: string) {
  const [plugin] = (yield* loadRegistryOf(pluginId)).plugins
  if (!plugin) return yield* Effect.dieMessage(`${pluginId} did not load`)
  const now = yield* Clock.currentTimeMillis
  return ({ goals, by, expiresAt, actionsPerHour }: Grant): Query =>
    Effect.forEach(
      goals,
      ({ spec, scope }) =>
        grantGoal(
          spec,
          scope,
          {
            resources: resourcesIn(plugin, scope),
            budget: { actions_per_hour: actionsPerHour, actions_per_entity_per_hour: actionsPerHour },
            ...{ template: null, enrollment_id: null, routine_id: null },
          },
          {
            ...personalTerms(by, fingerprintsFor(plugin, scope), now),
            permissions: [APPROVED_IN_ADVANCE],
            expires_at: isoTime(expiresAt),
          },
        ),
      { discard: true },
    )
})

/** The live goals and open attempts on some entities, and whether the engine is paused. */
export const openWorkOn = (entities: ReadonlyArray<string>) =>
  Effect.map(loadOpenWork, ({ goals, attempts, autonomy }) => ({
    goals: goals.filter(({ scope }) => scope.entity_ids.some((id) => entities.includes(id))),
    attempts: attempts.filter(({ request }) => entities.includes(request.entity_id)),
    isPaused: autonomy.mode === "paused",
  }))

export const completeGoal = (id: string, reason: string): Query => Effect.asVoid(endGoal(id, "completed", reason))

/** For an attempt whose outcome the engine could not know, and the caller does. */
export const closeAttempt = (attempt: Attempt, reason: string): Query =>
  Effect.flatMap(isoNow, (since) => Effect.asVoid(saveAttempt({ ...attempt, state: "closed_unknown", reason, since })))

/** For a holder that the caller knows to be dead, so that nobody waits for its lease to run out. */
export const dropLeaseOf = Effect.fnUntraced(function* (owner: string) {
  yield* (yield* Store).write(
    Effect.flatMap(State.lease.get, (held) =>
      held?.owner === owner ? State.lease.set({ ...held, expires_at: RELEASED }) : Effect.void,
    ),
  )
})

/** Runs the engine on one plugin's goals until it is interrupted. While another engine runs, that one does the work. */
export const workFor = (plugin: string, onFailure: (message: string) => Effect.Effect<void>) =>
  withSessionOf(plugin, loop(Effect.void, onFailure)).pipe(
    Effect.catchTag("lease_held", "lease_lost", "store_busy", () => Effect.sleep("500 millis")),
    Effect.forever,
  )
