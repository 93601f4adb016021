// Opens the files that changed, as far as it takes to tell whose each is and whether it may be read.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { Machine } from "../../../platform/mod.ts"
import type { Projects } from "../../../project/mod.ts"
import type { Store } from "../../../store/mod.ts"
import { excludedAmong } from "../forgetting/exclusion.ts"
import type { SourceFile, Unreadable } from "../job.ts"
import type { Transcripts } from "../transcripts.ts"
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

interface Examined {
  readonly files: ReadonlyArray<SourceFile>
  /** The sessions that ran in an excluded folder. */
  readonly barred: ReadonlySet<string>
  /** By mark: the files that are excluded or forgotten. */
  readonly verdicts: ReadonlyMap<string, Verdict>
  readonly unreadable: ReadonlyArray<Unreadable>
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
  return { candidate, file, cwd, isBarred: false }
})

export const examine = Effect.fnUntraced(function* (
  changed: ReadonlyArray<Candidate>,
  examining: Examining,
): Effect.fn.Return<Examined, never, Transcripts | FileSystem | Path | Machine | Projects | Store> {
  const { where, forgotten, excluded } = examining
  const [unreadable, all] = yield* Effect.partition(changed, (candidate) => examineOne(candidate, examining))
  const asked = all.filter(({ file }) => file.agent === (where.agent ?? file.agent))
  const within = new Set(yield* excludedAmong(excluded, asked))
  const found = asked.map((each) => (within.has(each) ? { ...each, isBarred: true } : each))
  const leftOut = found.filter(({ file, isBarred }) => isBarred || forgotten.has(file.session))
  return {
    // A subagent may have been forgotten by itself, when it was stored as a session of its own.
    files: found.flatMap(({ file }) => (file.subagent !== null && forgotten.has(file.subagent) ? [] : file)),
    barred: new Set(leftOut.flatMap(({ file, isBarred }) => (isBarred ? file.session : []))),
    verdicts: new Map(
      leftOut.map(({ candidate, file, isBarred }) => [markOf(candidate), { session: file.session, isBarred }]),
    ),
    unreadable,
  }
})
