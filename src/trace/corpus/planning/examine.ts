// Opens the files that changed, as far as it takes to tell whose each is and whether it may be read.

import * as Effect from "effect/Effect"
import { slashed } from "../../../platform/mod.ts"
import { excludedAmong } from "../forgetting/exclusion.ts"
import { type Candidate, confirmed, identified, sourceFile, underTopSession, workingFolderOf } from "./candidates.ts"
import type { Discovery, Where } from "./discovery.ts"
import { markOf, type Verdict } from "./left-out.ts"

interface Examining {
  readonly where: Where
  readonly candidates: Discovery["candidates"]
  readonly forgotten: ReadonlySet<string>
  readonly excluded: ReadonlyArray<string>
  /** By mark: the files that the last pass left out. */
  readonly lastVerdicts: ReadonlyMap<string, Verdict>
}

const examineOne = Effect.fnUntraced(function* (
  candidate: Candidate,
  { where, candidates, forgotten, excluded, lastVerdicts }: Examining,
) {
  const last = lastVerdicts.get(markOf(candidate))
  if (last && (last.isBarred || forgotten.has(last.session))) {
    return { candidate, file: sourceFile(candidate, last.session), cwd: null, isBarred: last.isBarred }
  }
  const found = yield* identified(where.sourceRoot === undefined ? candidate : yield* confirmed(candidate))
  const file = yield* underTopSession(found, candidates)
  const cwd = excluded.length > 0 && file.role === "transcript" ? yield* workingFolderOf(file) : null
  const place = slashed(candidate.alsoAt ?? candidate.path)
  const isBarred = cwd === null && excluded.some((folder) => candidate.agent.mayHaveRunIn?.(place, folder))
  return { candidate, file, cwd, isBarred }
})

export const examine = Effect.fnUntraced(function* (changed: ReadonlyArray<Candidate>, examining: Examining) {
  const { where, forgotten, excluded } = examining
  const [unreadable, all] = yield* Effect.partition(changed, (candidate) => examineOne(candidate, examining))
  const asked = all.filter(({ file }) => file.agent === (where.agent ?? file.agent))
  const within = new Set(yield* excludedAmong(excluded, asked))
  const found = asked.map((each) => (within.has(each) ? { ...each, isBarred: true } : each))
  const leftOut = found.filter(({ file, isBarred }) => isBarred || forgotten.has(file.session))
  return {
    // A subagent may have been forgotten by itself, when it was stored as a session of its own.
    files: found.flatMap(({ file }) => (file.subagent !== null && forgotten.has(file.subagent) ? [] : file)),
    /** The sessions that ran in an excluded folder. */
    barred: new Set(leftOut.flatMap(({ file, isBarred }) => (isBarred ? file.session : []))),
    /** By mark: the files that are excluded or forgotten. */
    verdicts: new Map(
      leftOut.map(({ candidate, file, isBarred }) => [markOf(candidate), { session: file.session, isBarred }]),
    ),
    unreadable,
  }
})
