import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { approvedRequests, type PluginApi } from "../../engine/mod.ts"
import { commitOf, currentBranch, worktreesOf } from "../../platform/mod.ts"
import { Projects } from "../../project/mod.ts"
import type { Work } from "../as-engine.ts"
import { hasUncommittedWork } from "../checkout.ts"
import type { Slot } from "../settings.ts"
import { preferenceOf, START_AGENT, slotEntity, TARGETS, THRESHOLDS } from "./catalog.ts"
import type { Memory, Served } from "./memory.ts"
import type { Chore, Item, Scene } from "./queue.ts"
import { deal } from "./slots.ts"
import { isParked } from "./strikes.ts"

type Sight = Required<Pick<PluginApi.Report, "entities" | "observations">>

export const merged = (sights: ReadonlyArray<Sight>): Sight => ({
  entities: sights.flatMap(({ entities }) => entities),
  observations: sights.flatMap(({ observations }) => observations),
})

const sightOf = (id: string, type: string, grade: "OBSERVED" | "DERIVED", values: PluginApi.Values): Sight => ({
  entities: [{ id, type }],
  observations: Object.entries(values).map(([property, value]) => ({ entity_id: id, property, value, grade })),
})

const queueSight = (entity: string, items: ReadonlyArray<Item>): Sight =>
  sightOf(entity, "queue", "DERIVED", { backlog: items.length, next: items[0] ?? null })

const repositorySight = Effect.fnUntraced(function* ([project, root]: readonly [string, string]) {
  const worktrees = yield* Effect.orElseSucceed(worktreesOf(root), () => null)
  return sightOf(`workspace:repository:${project}`, "repository", "OBSERVED", {
    head: yield* commitOf(root, "HEAD"),
    branch: yield* currentBranch(root),
    dirty: yield* hasUncommittedWork(root),
    worktrees: worktrees?.length ?? null,
  })
})

export const repositorySights = (served: ReadonlyArray<Served>): Work<ReadonlyArray<Sight>> =>
  Effect.forEach(
    new Map(served.flatMap(({ project, root }) => (root === null ? [] : [[project, root]]))),
    repositorySight,
  )

/** The projects that are served, and not archived. */
const servedNow = Effect.fnUntraced(function* (memory: Memory) {
  const all = yield* memory.served.get
  if (all.length === 0) return all
  const { projects } = yield* (yield* Projects).registry
  return all.filter(({ project }) => projects.some(({ id, archived_at }) => id === project && archived_at === null))
})

export const sceneOf = (memory: Memory): Work<Scene> =>
  Effect.map(
    Effect.all([servedNow(memory), memory.preferences.get, Clock.currentTimeMillis]),
    ([served, preferences, now]) => ({
      served: served.filter(({ agent }) => agent === null),
      threshold: (name) => preferences[preferenceOf(name)] ?? THRESHOLDS[name].fallback,
      now,
    }),
  )

export const look = Effect.fnUntraced(function* (
  target: string,
  chores: ReadonlyArray<Chore>,
  slots: ReadonlyArray<Slot>,
  memory: Memory,
) {
  const served = yield* servedNow(memory)
  if (target === TARGETS.git) return yield* repositorySights(served)
  const [current, strikes] = yield* Effect.all([sceneOf(memory), memory.strikes.get])
  const parked = (family: string) => (item: Item) => isParked(strikes, family, item, current.now)
  const approvals = served.length > 0 ? yield* approvedRequests : []
  // What a person has approved stays first in its queue, whatever has come before it since.
  const isApproved =
    (entity: string) =>
    ({ id, project }: Pick<Item, "id" | "project">) =>
      approvals.some(
        ({ entity_id, parameters }) => entity_id === entity && parameters.id === id && parameters.project === project,
      )
  const sights: Array<Sight> = []
  for (const { spec, backlog } of chores.filter((each) => each.spec.target === target)) {
    const items = current.served.length > 0 ? yield* backlog(current) : []
    const open = items.filter((item) => !parked(spec.family)(item))
    const [others, approved] = Arr.partition(open, isApproved(spec.entity))
    sights.push(queueSight(spec.entity, [...approved, ...others]))
  }
  if (target !== TARGETS.tasks) return sights
  const dealt = yield* deal(slots, served, memory, parked(START_AGENT), ({ number }) => isApproved(slotEntity(number)))
  return [
    ...sights,
    ...slots.map((slot) => queueSight(slotEntity(slot.number), Option.toArray(Option.fromNullable(dealt.get(slot))))),
  ]
})
