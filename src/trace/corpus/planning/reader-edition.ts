// A release that reads transcripts differently reads again those that still exist.

import * as Effect from "effect/Effect"
import type { StoreError } from "../../../contract/mod.ts"
import { Flag, findAll, Num, type RowOf, Text, TextOrNull } from "../../../store/mod.ts"
import { loadAgent } from "../../agents/mod.ts"
import type { Corpus } from "../corpus.ts"
import { readCatalog } from "../corpus.ts"
import type { SourceFile } from "../job.ts"
import { Transcripts } from "../transcripts.ts"
import { identified, renamedCandidate } from "./candidates.ts"

/** Raise this when converters give other rows than before. */
export const READER_EDITION = 2

const Outdated = {
  key: Text,
  agent: Text,
  session: Text,
  subagent: TextOrNull,
  path: Text,
  name: Text,
  size: Num,
  mtime: Num,
  is_imported: Flag,
}

/** The stored file, if it is just as it was read. Any other file at its path may be another session's. */
const unchanged = ({ is_imported, ...stored }: RowOf<typeof Outdated>) =>
  Effect.gen(function* () {
    const transcripts = yield* Transcripts
    const { files } = yield* transcripts.list(stored.path, () => false)
    const agent = yield* Effect.promise(() => loadAgent(stored.agent))
    const found = files.find(({ size, mtime }) => size === stored.size && Math.abs(mtime - stored.mtime) <= 1)
    if (!agent || !found) return []
    const { records, isDocument } = yield* transcripts.opening(found, agent.wrote)
    // An older release took in files of any format. To read one again would only be to refuse it, in every pass.
    if (!records.some(agent.wrote)) return []
    const now = yield* identified(renamedCandidate(agent, found))
    const { session, subagent } = stored.subagent === null && now.subagent !== null ? now : stored
    const file: SourceFile = {
      ...{ ...stored, role: "transcript", session, subagent },
      ...{ isDocument: isDocument || agent.name === "atif", isImported: is_imported },
    }
    return [file]
  }).pipe(Effect.orElseSucceed(() => []))

/** The files read by an older edition that a pass does not find by itself: imported ones, and those in a named folder. */
export const outdatedElsewhere = Effect.fnUntraced(function* (
  isFound: (key: string) => boolean,
): Effect.fn.Return<ReadonlyArray<SourceFile>, StoreError, Corpus | Transcripts> {
  const outdated = yield* readCatalog(findAll(Outdated)`
      select key, agent, session_id as session, subagent, path, name, size, mtime, is_imported from sources
      where edition < ${READER_EDITION} and role = 'transcript' and not is_gone and expired_at is null`)
  return (yield* Effect.forEach(
    outdated.filter(({ key }) => !isFound(key)),
    unchanged,
  )).flat()
})
