import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import type { Fault, StoreError } from "../../contract/mod.ts"
import { backoffMs, isoTime, MINUTE_MS, Strings, same } from "../../platform/mod.ts"
import type { LeaseLost } from "../errors.ts"
import type { Provider } from "../plugin/api.ts"
import { ask, invoke, ROLE_TIMEOUT_MS } from "../plugin/call.ts"
import type { Manifest } from "../plugin/manifest.ts"
import type { Registry } from "../plugin/registry.ts"
import { accept, fail, unseen } from "../rules/report.ts"
import { snapshotEntry, type Watched, type World } from "../rules/world.ts"
import { Report } from "../rules/world-records.ts"
import { addContent, addSnapshot, latestSnapshot, loadContent } from "../storage/snapshots.ts"
import * as State from "../storage/state.ts"

/** A write that commits only while this process has the lease. */
export type Fenced = <A, E, R>(
  body: Effect.Effect<A, E, R>,
) => Effect.Effect<A, Exclude<E, SqlError> | StoreError | LeaseLost, Exclude<R, SqlClient>>

/** Keeps the world up to date. It alone writes snapshots. */
export interface Watch {
  readonly world: () => World
  /** Asks the targets that are due, and the one named whether it is due or not. */
  readonly observe: (targetId?: string) => Effect.Effect<World, LeaseLost | Fault>
  readonly nextPollAt: () => number
  /** Subscribes to providers for as long as the scope lasts. An event makes its target due and opens the latch. */
  readonly subscribe: (prompted: Effect.Latch) => Effect.Effect<void, never, Scope.Scope>
}

interface Source {
  readonly manifest: Manifest
  readonly provider: Provider
}

const sourcesIn = ({ plugins }: Registry): ReadonlyArray<Source> =>
  plugins.flatMap(({ manifest, roles }) => (roles.providers ?? []).map((provider) => ({ manifest, provider })))

/** The world as it was last stored. */
export const storedWorld = Effect.fnUntraced(function* (registry: Registry) {
  const stored = yield* State.targets.get
  const targets = new Map<string, Watched>()
  for (const source of sourcesIn(registry)) {
    const blank = unseen(source.manifest.id, source.provider)
    const { plugin_id, freshness_seconds } = blank
    const target = { ...(stored.find(({ id }) => id === blank.id) ?? blank), plugin_id, freshness_seconds }
    const classes = new Map(source.manifest.observation_privacy.map((each) => [each.property, each.class]))
    const content = yield* loadContent(target)
    targets.set(target.id, { target, content, privacyOf: (property) => classes.get(property) ?? "sensitive" })
  }
  return { revision: (yield* latestSnapshot)?.revision ?? 0, targets } satisfies World
})

const LONGEST_BACKOFF_MS = MINUTE_MS

export const makeWatch = (registry: Registry, initial: World, write: Fenced): Watch => {
  let world = initial
  let lastStarted = 0
  const polls = sourcesIn(registry).map((source) => ({ ...source, dueAt: 0, failures: 0, discovered: false }))

  const look = Effect.fnUntraced(function* (poll: (typeof polls)[number], last: Watched) {
    const { provider, manifest } = poll
    const pollMs = provider.poll_seconds * 1000
    const timeout = Math.min(provider.freshness_seconds * 1000, ROLE_TIMEOUT_MS)
    // Set first, so that an event that comes during the call is not lost.
    poll.dueAt = (yield* Clock.currentTimeMillis) + pollMs
    const seen = yield* Effect.gen(function* () {
      const families = poll.discovered
        ? last.target.families
        : yield* ask(provider, null, () => provider.discover(), Strings, timeout)
      const report = yield* ask(provider, null, () => provider.observe(), Report, timeout)
      const known = { ...last, target: { ...last.target, families } }
      return accept(known, report, manifest.declarations, yield* Clock.currentTimeMillis)
    }).pipe(Effect.catchAll(({ message }) => Effect.succeed(Either.left(message))))

    poll.discovered = Either.isRight(seen)
    poll.failures = poll.discovered ? 0 : poll.failures + 1
    if (poll.failures > 0) {
      const backoff = backoffMs(poll.failures, pollMs, Math.max(pollMs, LONGEST_BACKOFF_MS))
      poll.dueAt = (yield* Clock.currentTimeMillis) + backoff
    }
    return { ...last, ...Either.getOrElse(seen, (reason) => fail(last, reason)) }
  })

  const save = Effect.fnUntraced(function* (looked: ReadonlyArray<Watched>, now: number) {
    const targets = new Map([...world.targets, ...looked.map((each) => [each.target.id, each] as const)])
    for (const { target, content } of looked) {
      const isNew = target.revision !== world.targets.get(target.id)?.target.revision
      if (isNew && content) yield* addContent(target.id, target.revision, content)
    }
    const current = Array.from(targets.values(), ({ target }) => target)
    // The targets of a plugin that is not loaded are remembered, so that their revisions still never fall.
    yield* State.targets.set([...current, ...(yield* State.targets.get).filter(({ id }) => !targets.has(id))])

    const entries = current.map((target) => snapshotEntry(target, now))
    const latest = yield* latestSnapshot
    const meaning = (list: typeof entries) => list.map((entry) => ({ ...entry, reason: null }))
    if (latest && same(meaning([...latest.targets]), meaning(entries))) return { revision: latest.revision, targets }
    const revision = (latest?.revision ?? 0) + 1
    yield* addSnapshot({ revision, created_at: isoTime(now), targets: entries })
    return { revision, targets }
  })

  const observe = Effect.fnUntraced(function* (targetId?: string) {
    const started = yield* Clock.currentTimeMillis
    // A clock that was set back would put off every poll by as much.
    if (started < lastStarted) for (const poll of polls) poll.dueAt = 0
    lastStarted = started
    const due = polls.flatMap((poll) => {
      const last = world.targets.get(poll.provider.target_id)
      return last && (poll.dueAt <= started || last.target.id === targetId) ? [look(poll, last)] : []
    })
    if (due.length === 0) return world
    const looked = yield* Effect.all(due, { concurrency: due.length > 1 ? "unbounded" : undefined })
    world = yield* write(save(looked, yield* Clock.currentTimeMillis))
    return world
  })

  const subscribe = Effect.fnUntraced(function* (prompted: Effect.Latch) {
    for (const poll of polls.filter(({ provider }) => provider.subscribe)) {
      const changed = () => {
        poll.dueAt = 0
        prompted.unsafeOpen()
      }
      yield* Effect.acquireRelease(
        invoke(poll.provider, () => poll.provider.subscribe?.(changed)),
        (stop) => Effect.ignore(invoke(poll.provider, () => stop?.())),
      ).pipe(Effect.ignoreLogged)
    }
  })

  return { world: () => world, observe, subscribe, nextPollAt: () => Math.min(...polls.map(({ dueAt }) => dueAt)) }
}
