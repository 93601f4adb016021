// Recent sessions, straight from their transcripts: a hook or a claim cannot wait for the corpus to catch up.
import * as Effect from "effect/Effect"
import { exists, isInFolder, realFolder } from "../../platform/mod.ts"
import { inCorpus, readCatalog } from "../corpus/corpus.ts"
import { excludedAmong, excludedFolders, keptSince } from "../corpus/forgetting/exclusion.ts"
import { type Candidate, identified } from "../corpus/planning/candidates.ts"
import { Transcripts } from "../corpus/transcripts.ts"
import { loadForgotten } from "../storage/known.ts"
import { filesOf } from "./own-transcripts.ts"
import { watchOf } from "./presence.ts"
import { Processes } from "./processes.ts"

/** Bounds the time of a search. It takes a file's first records to tell where it ran. */
const MOST_OPENED = 500
const TAIL_BYTES = 8_000_000

/** The last written first. */
const writtenSince = (since: number) =>
  Effect.map(filesOf(), (files) =>
    [...files.values()]
      .filter(({ mtime, recognised }) => mtime >= since && recognised.role === "transcript" && !recognised.subagent)
      .sort((a, b) => b.mtime - a.mtime),
  )

/** Nothing for a subagent's file, or one that cannot be read. */
const opened = (candidate: Candidate) =>
  Effect.gen(function* () {
    const file = yield* identified(candidate)
    const cwd = yield* (yield* Transcripts).workingFolder(file, candidate.agent)
    if (file.subagent !== null || cwd === null) return undefined
    return { file, agent: candidate.agent, id: file.session, cwd, folder: yield* realFolder(cwd), at: file.mtime }
  }).pipe(Effect.orElseSucceed(() => undefined))

const hasEnded = Effect.fnUntraced(function* (session: string, files: ReadonlyArray<Candidate>) {
  const mayBeIts = files.filter(({ recognised }) => (recognised.session ?? session) === session)
  for (const candidate of mayBeIts.slice(0, MOST_OPENED)) {
    const found = yield* opened(candidate)
    if (found?.id !== session || !found.agent.running) continue
    const watch = yield* watchOf(found.agent, found.agent.running, yield* (yield* Processes).table)
    // A transcript whose folder is not here may have been copied from another machine.
    return watch.presenceOf(found, found.file.path, []).is === "ended" && (yield* exists(found.folder))
  }
  return false
})

/** Whether each of these sessions is seen to have run on this machine, and to be over. */
export const haveEnded = Effect.fnUntraced(function* (sessions: ReadonlyArray<string>) {
  if (sessions.length === 0) return false
  const files = yield* writtenSince(0)
  return yield* Effect.every(sessions, (session) => hasEnded(session, files))
}, inCorpus(undefined))

interface Wanted {
  readonly folder: string
  /** These count too, wherever they began. */
  readonly sessions: ReadonlyArray<string>
  readonly except: string | undefined
  readonly since: number
}

/** The last session that did anything in a folder, with the end of its transcript. None that Orlop may not keep. */
export const lastSessionIn = Effect.fnUntraced(function* ({ folder, sessions, except, since }: Wanted) {
  const forgotten = yield* readCatalog(loadForgotten)
  const files = yield* writtenSince(Math.max(since, yield* keptSince))
  for (const candidate of files.slice(0, MOST_OPENED)) {
    const found = yield* opened(candidate)
    if (!found || found.id === except || forgotten.has(found.id)) continue
    if (!sessions.includes(found.id) && !isInFolder(found.folder, folder)) continue
    if ((yield* excludedAmong(yield* excludedFolders, [found])).length > 0) continue
    const reading = (yield* Transcripts).tail(found.file, found.agent, TAIL_BYTES)
    const tail = yield* Effect.orElseSucceed(reading, () => undefined)
    if (tail?.steps.some(({ source }) => source === "agent"))
      return { id: found.id, agent: found.agent.name, cwd: found.cwd, tail }
  }
  return undefined
}, inCorpus(undefined))
