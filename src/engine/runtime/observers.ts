// Hands the audit trail to plugins' lifecycle observers.

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { LifecycleObserver } from "../plugin/api.ts"
import { invoke } from "../plugin/call.ts"
import * as State from "../storage/state.ts"
import { Events } from "../storage/tables.ts"
import { Session, type Step } from "./session.ts"

const EVENTS_AT_ONCE = 500

/** The cursor moves only once the observer has taken the events, so a failed call is made again. */
const notify = (pluginId: string, observer: LifecycleObserver): Step<void> =>
  Effect.gen(function* () {
    const { read, write, health, openWork } = yield* Session
    const name = `${pluginId} ${observer.id}`
    const role = `observer ${name}`
    const { cursor, lastEventId } = yield* openWork
    if (cursor(role) === lastEventId) return
    const events = yield* read(Events.after(cursor(role), EVENTS_AT_ONCE))
    const last = events.at(-1)?.id ?? lastEventId
    const told = yield* Effect.either(invoke(observer, () => observer.notify(events)))
    if (Either.isLeft(told)) return yield* health(name, told.left.message)
    yield* write(State.cursor(role).set(last))
    yield* health(name, undefined)
  })

export const notifyObservers: Step<void> = Effect.gen(function* () {
  for (const { manifest, roles } of (yield* Session).registry.plugins) {
    for (const observer of roles.lifecycle_observers ?? []) yield* notify(manifest.id, observer)
  }
})
