import { SqlClient } from "@effect/sql/SqlClient"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { isoTime } from "../../platform/mod.ts"
import type { ExperienceProvider } from "../plugin/api.ts"
import { ask } from "../plugin/call.ts"
import { SignalPage } from "../plugin/protocol.ts"
import type { Loaded } from "../plugin/registry.ts"
import { topicOf } from "../rules/gate.ts"
import type { Signal } from "../rules/records.ts"
import * as State from "../storage/state.ts"
import { Examples } from "../storage/tables.ts"
import { considerPreference } from "./learning.ts"
import { Session, type Step } from "./session.ts"

const PAGE_SIZE = 200

/** A plugin teaches only its own preferences and routines, and nothing from the future. */
const absorb = Effect.fnUntraced(function* ({ manifest }: Loaded, source: string, signal: Signal, now: number) {
  const sql = yield* SqlClient
  const stored = yield* sql`insert into engine_signals (id, data)
      values (${`${source} ${signal.id}`}, ${JSON.stringify(signal)}) on conflict (id) do nothing returning id`
  if (stored.length === 0) return
  const { entity_id, preference, routine, context = {}, explicit = false } = signal
  const example = { context, explicit, at: isoTime(Math.min(Date.parse(signal.at), now)) }
  if (routine && manifest.routines.some(({ id }) => id === routine.template)) {
    const topic = topicOf(entity_id, routine.template)
    yield* Examples.add({ ...example, topic, value: routine.pattern })
    const noticed = (yield* State.patterns.get).filter((each) => topicOf(each.entity_id, each.template_id) !== topic)
    yield* State.patterns.set([...noticed, { plugin_id: manifest.id, template_id: routine.template, entity_id }])
  }
  if (preference !== undefined && manifest.preferences.some(({ id }) => id === preference)) {
    yield* Examples.add({ ...example, topic: topicOf(entity_id, preference), value: signal.new_value ?? null })
  }
})

/** A page of signals commits with its cursor, and with whatever candidates it gives rise to. */
const importFrom = Effect.fnUntraced(function* (plugin: Loaded, provider: ExperienceProvider) {
  const { openWork, write, health } = yield* Session
  const source = `${plugin.manifest.id} ${provider.id}`
  const role = `experience ${source}`
  const from = (yield* openWork).cursor(role)
  const page = yield* ask(provider, from, (copy) => provider.read(copy, PAGE_SIZE), SignalPage).pipe(
    Effect.tap(() => health(source, undefined)),
    Effect.catchTag("RoleFailed", ({ message }) => Effect.as(health(source, message), undefined)),
  )
  if (!page || (page.signals.length === 0 && (page.cursor ?? from) === from)) return
  const now = yield* Clock.currentTimeMillis
  yield* Effect.gen(function* () {
    for (const signal of page.signals) yield* absorb(plugin, source, signal, now)
    for (const preference of plugin.manifest.preferences) {
      const about = page.signals.filter((signal) => signal.preference === preference.id)
      for (const entityId of new Set(about.map(({ entity_id }) => entity_id))) {
        yield* considerPreference(plugin.manifest, preference, entityId, now)
      }
    }
    yield* State.cursor(role).set(page.cursor ?? from)
  }).pipe(write)
})

export const importExperience: Step<void> = Effect.gen(function* () {
  for (const plugin of (yield* Session).registry.plugins) {
    for (const provider of plugin.roles.experience_providers ?? []) yield* importFrom(plugin, provider)
  }
})
