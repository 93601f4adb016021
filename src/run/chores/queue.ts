import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { isUnder } from "../../platform/mod.ts"
import { asEngineIn, type Work } from "../as-engine.ts"
import type { ChoreSpec, Threshold } from "./catalog.ts"
import type { Served } from "./memory.ts"

/** A piece of work. It is a queue's `next` and, copied as it stands, a request's parameters. */
export const Item = Schema.Struct({
  id: Schema.String,
  /** A new version of a parked item is offered again. */
  version: Schema.String,
  summary: Schema.String,
  project: Schema.optional(Schema.String),
})
export type Item = typeof Item.Type

export interface Scene {
  readonly served: ReadonlyArray<Served>
  readonly threshold: (name: Threshold) => number
  readonly now: number
}

export interface Chore {
  readonly spec: ChoreSpec
  /** Oldest first. */
  readonly backlog: (scene: Scene) => Work<ReadonlyArray<Item>>
  /** Checks the item again as it writes. Says what it did, or nothing if the item no longer needs it. */
  readonly act: (item: Item, scene: Scene) => Work<string | undefined>
  /** Looks at that item, not at the count. */
  readonly isDone: (item: Item, scene: Scene) => Work<boolean>
}

export const acrossProjects = <A, E, R>(
  served: ReadonlyArray<Served>,
  body: (place: Served) => Effect.Effect<ReadonlyArray<A>, E, R>,
) =>
  Effect.map(
    Effect.forEach(served, (place) => asEngineIn(place, body(place))),
    (lists) => lists.flat(),
  )

/** Runs `body` in the project that an item belongs to. Gives nothing once that project is no longer served. */
export const atHome = <A, E, R>(item: Item, { served }: Scene, body: (place: Served) => Effect.Effect<A, E, R>) => {
  const place = served.find(({ project }) => project === item.project)
  return Effect.suspend(() => (place ? asEngineIn(place, body(place)) : Effect.succeed(undefined)))
}

/** Keeps one answer for each name, and works it out again only when its stamp changes. */
export const memo = <A>() => {
  const known = new Map<string, { readonly stamp: string; readonly value: A }>()
  return <E, R>(name: string, parts: ReadonlyArray<unknown>, work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => {
    const stamp = JSON.stringify(parts)
    const last = known.get(name)
    return last?.stamp === stamp
      ? Effect.succeed(last.value)
      : Effect.tap(work, (value) => known.set(name, { stamp, value }))
  }
}

export const isInside = (path: string | null, folder: string | null): boolean =>
  path !== null && folder !== null && isUnder(path, folder)
