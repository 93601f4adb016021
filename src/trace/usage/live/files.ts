// The recent transcripts of the agents that keep them in files.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { realFolder } from "../../../platform/mod.ts"
import type { Agent } from "../../convert/agent.ts"
import type { SourceFile } from "../../corpus/job.ts"
import { type Candidate, identified } from "../../corpus/planning/candidates.ts"
import { Transcripts } from "../../corpus/transcripts.ts"
import type { Entry, LiveDisk } from "./disk.ts"
import type { Source } from "./source.ts"
import { Tally } from "./tally.ts"

const stampOf = ({ size, mtime }: Entry): string => `${size} ${mtime}`

const fileSource = (live: LiveDisk, agent: Agent, file: SourceFile, folder: string): Source => {
  let tally: Tally | undefined
  let read: string | undefined
  return {
    session: file.session,
    subagent: file.subagent,
    folder,
    follow: () => {
      const own = tally ?? new Tally(agent, file)
      tally = own
      // What a deleted transcript had told of stays spent.
      const entry = live.stat(file.path)
      if (!entry || stampOf(entry) === read) return own
      const outcome = Either.try(() => live.withDisk((disk) => own.readFile(disk, { ...file, size: entry.size })))
      if (Either.isRight(outcome)) [read, own.grewAt] = [stampOf(entry), Math.floor(entry.mtime)]
      return own
    },
    forget: () => {
      ;[tally, read] = [undefined, undefined]
    },
  }
}

/** A file that has yet to say whose it is. */
export interface Unidentified {
  readonly candidate: Candidate
  /** Its state when it last failed to. */
  tried?: string
}

/** Gives nothing until the file's first records are whole. */
export const identify: (
  live: LiveDisk,
  waiting: Unidentified,
  entry: Entry,
) => Effect.Effect<Source | undefined, never, Transcripts | FileSystem | Path> = Effect.fnUntraced(
  function* (live: LiveDisk, waiting: Unidentified, entry: Entry) {
    const transcripts = yield* Transcripts
    const candidate = { ...waiting.candidate, size: entry.size }
    const { records } = yield* transcripts.opening(candidate, () => true)
    const folder = records.length > 0 ? yield* transcripts.workingFolder(candidate, candidate.agent) : null
    if (folder !== null)
      return fileSource(live, candidate.agent, yield* identified(candidate), yield* realFolder(folder))
    waiting.tried = stampOf(entry)
    return undefined
  },
  Effect.orElseSucceed(() => undefined),
)

/** The file's state, if it has changed since it was last tried. */
export const changeIn = (live: LiveDisk, { candidate, tried }: Unidentified): Entry | undefined => {
  const entry = live.stat(candidate.path)
  return entry && stampOf(entry) !== tried ? entry : undefined
}
