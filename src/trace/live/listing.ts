// The sessions that are open now, or were until lately.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { HOUR_MS, realFolder, unique } from "../../platform/mod.ts"
import { findColumn, Text } from "../../store/mod.ts"
import { loadAgents } from "../agents/mod.ts"
import { type Agent, named } from "../convert/agent.ts"
import type { Running } from "../convert/running.ts"
import { readCatalog } from "../corpus/corpus.ts"
import type { SourceFile } from "../corpus/job.ts"
import { type Doing, doingIn } from "../rules/doing.ts"
import type { Presence } from "../rules/presence.ts"
import { stateOf, type Verdict } from "../rules/state.ts"
import { askedPlaces, type Selection } from "../storage/selection.ts"
import { listSessions, type SessionRecord } from "../storage/sessions.ts"
import { ownTranscripts } from "./own-transcripts.ts"
import { watchOf } from "./presence.ts"
import { Processes, type ProcessTable } from "./processes.ts"
import { fromTail } from "./tail.ts"

export interface OpenSession extends Verdict, Pick<Doing, "contextTokens"> {
  readonly record: SessionRecord
  readonly presence: Presence
  readonly idleMs: number
}

/** Without a process to show for it, a session is listed for this long after its last step. */
const LISTED_MS = HOUR_MS

const doingOf = (file: SourceFile, agent: Agent) =>
  fromTail(file, agent, doingIn, ({ contextTokens }) => contextTokens !== null)

const idsOfLate = (since: number, mentions: string) =>
  findColumn(Text)`select id from sessions where coalesce(ended_at, 0) >= ${since} or instr(${mentions}, id)`

const openOf = Effect.fnUntraced(function* (
  selection: Selection,
  agent: Agent,
  running: Running,
  table: ProcessTable | undefined,
) {
  const now = yield* Clock.currentTimeMillis
  const watch = yield* watchOf(agent, running, table)
  const ids = yield* readCatalog(idsOfLate(Math.min(now - LISTED_MS, watch.signs.since), watch.signs.mentions))
  const records = yield* listSessions({ ...selection, sessions: ids })
  const placed = (record: SessionRecord) => ({ record, id: record.id, folder: record.cwd, at: record.ended_at ?? 0 })
  const likely = records.map(placed).filter((each) => now - each.at < LISTED_MS || watch.mayBeOpen(each))
  if (likely.length === 0) return []
  const folders = unique(likely.flatMap(({ folder }) => folder ?? []))
  const real = new Map(
    yield* Effect.forEach(folders, (each) => Effect.map(realFolder(each), (to) => [each, to] as const)),
  )
  const sessions = likely.map((each) => ({ ...each, folder: real.get(each.folder ?? "") ?? null }))
  const files = yield* ownTranscripts(
    agent,
    sessions.map(({ id }) => id),
  )

  const found: Array<OpenSession> = []
  for (const session of sessions) {
    const file = files.get(session.id)
    // The refresh has already named a file that cannot be read.
    const doing = file && (yield* Effect.orElseSucceed(doingOf(file, agent), () => undefined))
    if (!file || !doing) continue
    const presence = watch.presenceOf(session, file.path, sessions)
    // The record's time includes its subagents' steps.
    const idleMs = Math.max(0, now - Math.max(session.at, doing.at))
    // Of the quiet sessions that some processes may have open, only as many as there are processes are listed.
    const listed = found.filter((each) => each.presence.is === "unknown" && each.record.cwd === session.record.cwd)
    const mayBeOpen = presence.is === "unknown" && listed.length < watch.contendersFor(session)
    if (idleMs >= LISTED_MS && presence.is !== "open" && !mayBeOpen) continue
    const verdict = stateOf(doing, presence, idleMs, table?.all ?? [])
    found.push({ ...verdict, record: session.record, presence, idleMs, contextTokens: doing.contextTokens })
  }
  return found
})

/** Of the sessions in the corpus, only those of late and those with a process have their transcripts opened. */
export const listOpenSessions = Effect.gen(function* () {
  const places = yield* askedPlaces
  const names = yield* readCatalog(findColumn(Text)`select distinct agent from sessions`)
  const table = names.length > 0 ? yield* (yield* Processes).table : undefined
  const agents = yield* Effect.promise(() => loadAgents(names))
  const found = yield* Effect.forEach(names, (name) => {
    const agent = named(agents, name)
    return agent?.running ? openOf({ agent: name, places }, agent, agent.running, table) : Effect.succeed([])
  })
  return found.flat()
})
