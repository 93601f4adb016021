// What was billed stays billed. If a transcript no longer holds all that was read from it, what was read stays, as a
// file of its own that is gone. It is then one more copy of its session, and what two copies share counts once.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { findAll, jsonList, Num, NumOrNull, type RowOf, Text, TextOrNull } from "../../../store/mod.ts"
import { type Agent, named } from "../../convert/agent.ts"
import { LACKS } from "../../convert/caveats.ts"
import { mergeFacts, noFacts } from "../../convert/facts.ts"
import type { ReadFile } from "../job.ts"
import { READER_EDITION } from "../planning/reader-edition.ts"

const Stored = {
  id: Num,
  key: Text,
  session_id: Text,
  subagent: TextOrNull,
  size: Num,
  mtime: Num,
  edition: Num,
  first_ts: NumOrNull,
  last_ts: NumOrNull,
  steps: Num,
}

const Billed = { key: Text, seq: Num, ts: NumOrNull, output: Num }
type Billed = RowOf<typeof Billed>

/** A trajectory is replaced by importing it again, and an agent that deletes what is undone has a rule of its own. */
const isReadAnew = ({ file, pieces }: ReadFile, agent: Agent | undefined): boolean =>
  pieces[0]?.ordinal === 0 &&
  file.agent !== "atif" &&
  !agent?.deletesUndone?.(file.path) &&
  !agent?.replacesItself?.(file.path)

/** Whether the file, as it now is, lacks something that was read from it. */
const hasLost = (
  stored: RowOf<typeof Stored>,
  billed: ReadonlyArray<Billed>,
  { file, pieces }: ReadFile,
  agent: Agent | undefined,
): boolean => {
  if (stored.size === file.size && stored.mtime === file.mtime) return false
  const { steps, first_ts = null, last_ts } = pieces.map(({ facts }) => facts).reduce(mergeFacts, noFacts())
  const beginsOtherwise = stored.first_ts !== null && (first_ts ?? Number.POSITIVE_INFINITY) > stored.first_ts
  // Another edition made other steps and keys of the same lines.
  if (stored.edition !== READER_EDITION) return beginsOtherwise || (last_ts ?? 0) < (stored.last_ts ?? 0)
  if (
    beginsOtherwise ||
    steps < stored.steps ||
    (stored.subagent ?? stored.session_id) !== (file.subagent ?? file.session)
  )
    return true
  const responses = pieces.flatMap((piece) => piece.responses)
  const outputs = new Map(responses.flatMap((each) => storedKeysOf(each).map((key) => [key, each.output] as const)))
  const positions = new Set(agent?.rekeysResponses ? responses.map(positionOf) : [])
  return billed.some((each) => (outputs.get(each.key) ?? -1) < each.output && !positions.has(positionOf(each)))
}

/** A key that proved not to be unique is stored with its instance. */
const storedKeysOf = ({ key, instance }: { readonly key: string; readonly instance: string | null }) => [
  key,
  `${key}#${instance}`,
]
const positionOf = ({ seq, ts, output }: Billed): string => `${seq} ${ts} ${output}`

/** Sets apart what was read from each of these files, if the file has since lost some of it. */
export const keepEarlierVersions = Effect.fnUntraced(function* (
  files: ReadonlyArray<ReadFile>,
  agents: ReadonlyArray<Agent>,
): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const agentOf = ({ file }: ReadFile) => named(agents, file.agent)
  const anew = new Map(files.filter((read) => isReadAnew(read, agentOf(read))).map((read) => [read.file.key, read]))
  const before = yield* findAll(Stored)`
      select sources.id, key, session_id, subagent, size, mtime, edition, first_ts, last_ts, sum(facts ->> 'steps') as steps
      from sources join pieces on source_id = sources.id
      where key in ${jsonList(sql, [...anew.keys()])} group by sources.id`
  for (const stored of before) {
    const read = anew.get(stored.key)
    const billed = yield* findAll(Billed)`
        select key, seq, ts, output from pieces join responses on piece = id
        where source_id = ${stored.id} and seq >= 0 and not caveats & ${LACKS.output}`
    if (!read || !hasLost(stored, billed, read, agentOf(read))) continue
    yield* sql`
        update sources set key = 'earlier:' || id || ':' || key, is_gone = 1, resume = null where id = ${stored.id}`
  }
})
