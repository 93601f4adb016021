// The catalog's `sessions` table, which sums up the pieces of each session.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { groupBy, jsonText, textOf } from "../../../platform/mod.ts"
import { normaliseRemote } from "../../../project/mod.ts"
import { findAll, findColumn, json, Num, replacing, Text, TextOrNull, trusted } from "../../../store/mod.ts"
import { agentName } from "../../agents/mod.ts"
import { type Facts, sessionFacts } from "../../convert/facts.ts"
import { bulkInsert } from "../../storage/bulk-insert.ts"
import type { Place } from "../../storage/selection.ts"
import { readCatalog, writeCatalog } from "../corpus.ts"

const SESSION_COLUMNS =
  "agent, agent_version, title, cwd, git_branch, model, started_at, ended_at, steps, reported_cost_usd, facts, must_recount"

/** Sums up each session from its pieces. Its repository is the one first seen, since a worktree may vanish. */
export const saveSessions = Effect.fnUntraced(function* (
  sessions: ReadonlyArray<string>,
  places: ReadonlyMap<string, Place> = new Map(),
): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const pieces = yield* findAll({
    session: Text,
    agent: Text,
    subagent: TextOrNull,
    ordinal: Num,
    facts: json(trusted<Facts>()),
  })`
      select session_id as session, agent, subagent, ordinal, facts from sources join pieces on source_id = sources.id
      where session_id in (select value from json_each(${jsonText(sessions)}))
      order by subagent is not null, name, key, ordinal`
  const rows = [...groupBy(pieces, ({ session }) => session)].flatMap(([id, own]) => {
    const facts = sessionFacts(own)
    if (facts.steps === 0) return []
    const place = places.get(facts.cwds[0] ?? "")
    const openings = own.filter(({ ordinal }) => ordinal === 0).map(({ subagent }) => subagent)
    return {
      ...facts,
      id,
      git_dir: place?.git_dir,
      remote: place?.remote ?? (facts.remote && normaliseRemote(facts.remote)),
      agent: agentName(textOf(facts.agent?.name) ?? own[0]?.agent ?? ""),
      agent_version: facts.version ?? "unknown",
      title: facts.title ?? facts.first_prompt,
      ...{ cwd: facts.cwds[0], git_branch: facts.branches[0], started_at: facts.first_ts, ended_at: facts.last_ts },
      facts: jsonText(facts),
      must_recount: new Set(openings).size < openings.length,
    }
  })
  const filled = new Set(rows.map(({ id }) => id))
  const emptied = sessions.filter((session) => !filled.has(session))
  yield* sql`delete from sessions where id in (select value from json_each(${jsonText(emptied)}))`
  const keepPlace = "git_dir = coalesce(git_dir, excluded.git_dir), remote = coalesce(remote, excluded.remote)"
  const update = `${replacing("id", SESSION_COLUMNS.split(", "))}, ${keepPlace}`
  yield* bulkInsert("sessions", `id, git_dir, remote, ${SESSION_COLUMNS}`, rows, update)
})

const STEP_COUNTS = "select session_id as id, count(*) as steps from _order group by all"

/**
 * A session's steps are summed from its pieces. Where two of them may hold the same step, this makes its count that of
 * the `steps` view. The caller holds the writer's lock.
 */
export const recountSteps = Effect.gen(function* () {
  const sessions = yield* readCatalog(findColumn(Text)`select id from sessions where must_recount`)
  if (sessions.length === 0) return
  const { queryForUpkeep } = yield* Effect.promise(() => import("../../sql/views.ts"))
  const rows = yield* Effect.option(queryForUpkeep<{ id: string; steps: number }>(STEP_COUNTS, [], { sessions }))
  // A damaged file must not stop the pass that mends it. The sessions stay due.
  if (Option.isNone(rows)) return
  const counts = new Map(rows.value.map(({ id, steps }) => [id, steps]))
  yield* writeCatalog(
    (sql) => sql`
        update sessions set steps = value ->> 1, must_recount = 0
        from json_each(${JSON.stringify(sessions.map((id) => [id, counts.get(id) ?? 0]))}) where sessions.id = value ->> 0`,
  )
})
