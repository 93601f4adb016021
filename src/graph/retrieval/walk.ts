import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { type Claim, endsOf, type Revision } from "../rules/model.ts"
import { findClaims, type Vantage } from "../storage/revisions.ts"
import type { Selection } from "./matching.ts"

export const DIRECTIONS = ["out", "in", "both"] as const
export const DEEPEST_WALK = 4

export interface Route {
  readonly from: ReadonlyArray<string>
  readonly depth: number
  readonly direction: (typeof DIRECTIONS)[number]
}

interface Stride extends Revision<Claim> {
  /** 1 for a claim that touches the start. */
  readonly depth: number
}

/** The claims reached breadth-first, nearest first, until the selection's pool is full. */
export const walk = Effect.fnUntraced(function* (
  vantage: Vantage,
  { from, depth, direction }: Route,
  { filter, accept, pool }: Selection,
): Effect.fn.Return<ReadonlyArray<Stride>, SqlError, SqlClient> {
  const reached = new Map<number, Stride>()
  const visited = new Set(from)
  let frontier = from
  for (let level = 1; level <= depth && frontier.length > 0 && reached.size < pool; level++) {
    const page = { order: "latest", limit: pool + reached.size } as const
    const found = [
      ...(direction === "in" ? [] : yield* findClaims(vantage, { ...filter, subjects: frontier }, page)),
      ...(direction === "out" ? [] : yield* findClaims(vantage, { ...filter, objects: frontier }, page)),
    ].filter(({ id, value }) => !reached.has(id) && accept(value))
    for (const revision of found) reached.set(revision.id, { ...revision, depth: level })
    const ends = new Set(found.flatMap(({ value }) => endsOf(value)))
    frontier = [...ends].filter((key) => !visited.has(key))
    for (const key of frontier) visited.add(key)
  }
  return [...reached.values()].slice(0, pool)
})
