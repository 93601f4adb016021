// The git directories that Orlop has seen, indexed so that each new one is compared only with those that it may be related to.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { addCommits, type CommitIndex, commitsHeld } from "./history.ts"

interface Place {
  readonly id: string
  readonly git_dir: string
  readonly remote: string | null
}

interface Acquaintance extends Place {
  readonly commits: ReadonlyArray<string>
  readonly gained: ReadonlyArray<string>
}

export interface Acquaintances<A> {
  /** It replaces the one with its id. */
  readonly add: (seen: A) => void
  /** Those that share a commit with a git directory, and whether that has any of the commits that each gained. */
  readonly relativesOf: (
    own: Place,
  ) => Effect.Effect<ReadonlyArray<{ readonly relative: A; readonly hasGained: boolean }>, never, FileSystem | Path>
}

/** Forks share a history, so between two remotes only the same path makes relatives. */
const mayBeRelated = (own: Place, { id, git_dir, remote }: Place): boolean =>
  id !== own.id && (git_dir === own.git_dir || remote === null || own.remote === null)

export const acquaintancesOf = <A extends Acquaintance>(known: ReadonlyArray<A>): Acquaintances<A> => {
  const byId = new Map<string, A>()
  const idsByCommit = new Map<string, Set<string>>()
  const ofAll: CommitIndex = new Map()
  const withoutRemote: CommitIndex = new Map()
  const byPath = new Map<string, CommitIndex>()

  const add = (seen: A) => {
    byId.set(seen.id, seen)
    for (const hash of seen.commits) idsByCommit.set(hash, (idsByCommit.get(hash) ?? new Set<string>()).add(seen.id))
    const atPath: CommitIndex = byPath.get(seen.git_dir) ?? new Map()
    byPath.set(seen.git_dir, atPath)
    for (const index of seen.remote === null ? [ofAll, atPath, withoutRemote] : [ofAll, atPath])
      addCommits(index, [...seen.commits, ...seen.gained])
  }
  for (const seen of known) add(seen)

  const relativesOf = Effect.fnUntraced(function* (own: Place) {
    const indexes = own.remote === null ? [ofAll] : [withoutRemote, byPath.get(own.git_dir) ?? new Map()]
    const held = new Set((yield* Effect.forEach(indexes, (index) => commitsHeld(own.git_dir, index))).flat())
    const holdsAny = (hashes: ReadonlyArray<string>) => hashes.some((hash) => held.has(hash))
    return [...new Set([...held].flatMap((hash) => [...(idsByCommit.get(hash) ?? [])]))]
      .sort()
      .flatMap((id) => byId.get(id) ?? [])
      .filter((other) => mayBeRelated(own, other) && holdsAny(other.commits))
      .map((relative) => ({ relative, hasGained: holdsAny(relative.gained) }))
  })
  return { add, relativesOf }
}
