import { SqlClient } from "@effect/sql/SqlClient"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, operation } from "../../contract/mod.ts"
import {
  byteSize,
  counted,
  grouped,
  isoTime,
  labelled,
  localTime,
  NumberOrNull,
  StringOrNull,
  sumOf,
} from "../../platform/mod.ts"
import { findAll, Num, NumOrNull } from "../../store/mod.ts"
import { Corpus, readCatalog } from "../corpus/corpus.ts"
import { BadLineAt, SearchedFolder, Skipped, UnreadableFile } from "../corpus/materialize.ts"
import { planPass, workIn } from "../corpus/planning/plan.ts"
import { corpusErrors } from "../errors.ts"
import { selected } from "../storage/selection.ts"
import { fieldTable, troubleLines } from "../text/reports.ts"
import { corpusFlag, flagsOf, inAskedCorpus, readableAgent, sourceFields } from "./shared.ts"

const AgentTotals = Schema.Struct({ agent: Schema.String, sessions: Schema.Number, steps: Schema.Number })

const Erasure = Schema.Struct({ at: Schema.String, reason: Schema.String, sessions: Schema.Number })

const UnknownRecords = Schema.Struct({ agent: Schema.String, type: Schema.String, count: Schema.Number })

const storedFigures = Effect.fnUntraced(function* (agent: string | undefined) {
  const sql = yield* SqlClient
  const own = agent === undefined ? sql`true` : sql`sources.agent = ${agent}`
  const [sums] = yield* findAll({ source_files: Num, source_bytes: Num, sources_gone: Num })`
    select count(*) as source_files, total(size) as source_bytes, total(is_gone) as sources_gone
    from sources where role = 'transcript' and expired_at is null and ${own}`
  const [state] = yield* findAll({ materialized_at: NumOrNull, corpus_bytes: Num, bad_lines: Num })`
    select materialized_at, (select total(bytes) from segments) as corpus_bytes,
      (select total(facts ->> 'bad_lines') from pieces join sources on sources.id = source_id where ${own}) as bad_lines
    from state`
  return {
    ...{ source_files: 0, source_bytes: 0, sources_gone: 0, ...sums },
    ...{ materialized_at: null, corpus_bytes: 0, bad_lines: 0, ...state },
    agents: yield* findAll(AgentTotals.fields)`
      select agent, count(*) as sessions, sum(steps) as steps from sessions where ${selected(sql, { agent })} group by agent`,
    forgotten: yield* findAll(Erasure.fields)`select at, reason, count(*) as sessions from forgotten group by 1, 2`,
    unknown_records: yield* findAll(UnknownRecords.fields)`
      select sources.agent, kinds.key as type, sum(kinds.value) as count
      from pieces join sources on sources.id = source_id, json_each(facts, '$.unknown_records') kinds
      where ${own} group by 1, 2 order by 1, 3 desc, 2 limit 100`,
    bad_line_locations: yield* findAll(BadLineAt.fields)`
      select sources.path, value ->> 'line' as line, value ->> 'reason' as reason
      from pieces join sources on sources.id = source_id, json_each(facts, '$.bad_line_samples')
      where ${own} order by 1, 2 limit 100`,
  }
})

export const traceStatus = operation({
  path: "trace status",
  description: "show what the corpus holds and how far behind the transcripts it is",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct(sourceFields),
  output: Schema.Struct({
    corpus_root: Schema.String,
    sessions: Schema.Number,
    steps: Schema.Number,
    agents: Schema.Array(AgentTotals),
    source_files: Schema.Number,
    source_bytes: Schema.Number,
    /** Transcripts that have been deleted. Their sessions are kept. */
    sources_gone: Schema.Number,
    /** Of the Parquet files. */
    corpus_bytes: Schema.Number,
    materialized_at: StringOrNull,
    age_seconds: NumberOrNull,
    stale: Schema.Boolean,
    pending_sessions: Schema.Number,
    pending_bytes: Schema.Number,
    skipped: Skipped,
    forgotten: Schema.Array(Erasure),
    sources: Schema.Array(SearchedFolder),
    bad_lines: Schema.Number,
    bad_line_locations: Schema.Array(BadLineAt),
    unreadable: Schema.Array(UnreadableFile),
    /** Record types that this version does not know, and so left out. */
    unknown_records: Schema.Array(UnknownRecords),
  }),
  errors: [...corpusErrors, BadUsage],
  run: ({ corpus_root, source_root, quiesce_seconds, ...input }) =>
    Effect.gen(function* () {
      const { root } = yield* Corpus
      const agent = yield* readableAgent(input.agent)
      const plan = yield* planPass({ agent, sourceRoot: source_root, quiesceSeconds: quiesce_seconds })
      const { materialized_at, ...stored } = yield* readCatalog(storedFigures(agent))
      const now = yield* Clock.currentTimeMillis
      return {
        corpus_root: root,
        sessions: sumOf(stored.agents, ({ sessions }) => sessions),
        steps: sumOf(stored.agents, ({ steps }) => steps),
        ...stored,
        sources_gone: stored.sources_gone + plan.vanished.length - plan.returned.length,
        materialized_at: materialized_at === null ? null : isoTime(materialized_at),
        age_seconds: materialized_at === null ? null : Math.max(0, Math.round((now - materialized_at) / 1000)),
        stale: plan.pending.length > 0,
        pending_sessions: plan.pending.length,
        pending_bytes: workIn(plan.pending.flat()),
        skipped: plan.skipped,
        sources: plan.folders,
        unreadable: plan.unreadable,
      }
    }).pipe(inAskedCorpus(corpus_root)),
  table: fieldTable,
  render: (status, style, { agent, source_root, corpus_root }) => [
    ...labelled(style, [
      ["corpus", status.corpus_root],
      ["sessions", status.agents.map(({ agent, sessions }) => `${grouped(sessions)} ${agent}`).join(", ") || "none"],
      ["steps", grouped(status.steps)],
      [
        "size",
        `${byteSize(status.corpus_bytes)}, from ${byteSize(status.source_bytes)} in ${counted(status.source_files, "transcript")}`,
      ],
      ["kept", status.sources_gone > 0 && `${counted(status.sources_gone, "transcript")} since deleted`],
      [
        "forgotten",
        status.forgotten
          .slice(-3)
          .map(({ at, sessions, reason }) => `${counted(sessions, "session")} on ${at.slice(0, 10)}: ${reason}`)
          .join("\n") || false,
      ],
      [
        "unknown",
        status.unknown_records
          .map(({ agent, type, count }) => `${counted(count, "record")} of type ${type} from ${agent}`)
          .join("\n") || false,
      ],
      ["last read", status.materialized_at ? localTime(status.materialized_at) : "never"],
      [
        "to read",
        status.stale
          ? style.yellow(`${counted(status.pending_sessions, "session")}, ${byteSize(status.pending_bytes)}`)
          : "nothing",
      ],
      [
        "folders",
        status.sources.map(({ path, files }) => `${path} ${style.dim(`(${counted(files, "file")})`)}`).join("\n"),
      ],
    ]),
    ...troubleLines(status, style),
    style.next(
      status.stale
        ? command`trace materialize ${flagsOf({ agent, source_root, corpus_root })}`
        : command`trace usage ${corpusFlag(corpus_root)}`,
    ),
  ],
})
