// Sessions' own transcripts, as they are now in their agents' folders.
import * as Effect from "effect/Effect"
import { findAll, jsonList, Text } from "../../store/mod.ts"
import type { Agent } from "../convert/agent.ts"
import { readCatalog } from "../corpus/corpus.ts"
import type { SourceFile } from "../corpus/job.ts"
import { sourceFile } from "../corpus/planning/candidates.ts"
import { discover } from "../corpus/planning/discovery.ts"
import { loadNotes } from "../storage/plan-notes.ts"

/** The files in an agent's own folders, or in every agent's, by key. */
export const filesOf = (agent?: Agent) =>
  Effect.flatMap(readCatalog(loadNotes), (notes) =>
    Effect.map(discover({ agent: agent?.name }, notes), ({ candidates }) => candidates),
  )

/** By session. One that was imported, was read from another folder, or is deleted, has none. */
export const ownTranscripts = Effect.fnUntraced(function* (agent: Agent, sessions: ReadonlyArray<string>) {
  const files = yield* filesOf(agent)
  const rows = yield* readCatalog(
    (sql) => findAll({ session_id: Text, key: Text })`select session_id, key from sources
      where session_id in ${jsonList(sql, sessions)} and role = 'transcript' and subagent is null order by mtime`,
  )
  const found = new Map<string, SourceFile>()
  for (const { session_id, key } of rows) {
    const file = files.get(key)
    if (file) found.set(session_id, sourceFile(file, session_id))
  }
  return found
})
