import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { IoFailed, Redactor } from "../../contract/mod.ts"
import { ioFailed } from "../../contract/mod.ts"
import {
  escapeControls,
  isoTime,
  jsonText,
  loadRedact,
  parseJson,
  type Redact,
  recordOf,
  redactValue,
  Strings,
  writeAtomically,
} from "../../platform/mod.ts"
import type { Ids } from "../../store/mod.ts"
import { coreAgents } from "../agents/mod.ts"
import { named } from "../convert/agent.ts"
import type { WholeSession } from "./session.ts"

export const LossReport = Schema.Struct({
  records_total: Schema.Number,
  records_converted: Schema.Number,
  records_captured: Schema.Number,
  records_dropped: Schema.Number,
  gaps_observed: Strings,
  record_counts: recordOf(Schema.Number),
  subagent_files_found: Schema.Number,
  subagent_files_convertible: Schema.Number,
  workflow_subagent_files_found: Schema.Number,
  bad_lines: Schema.Number,
})

export const lossReportOf = ({ facts, sources }: WholeSession): typeof LossReport.Type => {
  const subagents = sources.filter(({ role, subagent }) => role === "transcript" && subagent !== null)
  // A file that was read at two paths has the same name at both.
  const countOf = (files: typeof subagents) => new Set(files.map(({ name }) => name)).size
  return {
    records_total: facts.converted + facts.captured + facts.dropped,
    records_converted: facts.converted,
    records_captured: facts.captured,
    records_dropped: facts.dropped,
    gaps_observed: facts.gaps.toSorted(),
    record_counts: facts.record_counts,
    subagent_files_found: countOf(subagents),
    subagent_files_convertible: countOf(subagents.filter(({ hasSteps }) => hasSteps)),
    workflow_subagent_files_found: countOf(subagents.filter(({ name }) => name.includes("/workflows/"))),
    bad_lines: facts.bad_lines,
  }
}

const jsonLines = (rows: ReadonlyArray<unknown>): string => rows.map((row) => `${jsonText(row)}\n`).join("")

const sideFiles = (session: WholeSession, redact: Redact): ReadonlyArray<readonly [name: string, text: string]> => {
  const names = new Map(session.sources.map(({ id, name }) => [id, name]))
  const timeOf = (ts: number | null) => (ts === null ? null : isoTime(ts))
  const edges = named(coreAgents, session.agent)?.interleaves
    ? session.edges.toSorted(
        (a, b) => (a.ts ?? -1) - (b.ts ?? -1) || ((a.uuid ?? "") < (b.uuid ?? "") ? -1 : Number(a.uuid !== b.uuid)),
      )
    : session.edges
  const edgeLines = edges.map(
    ({ uuid, parent_uuid, message_id, type, ts, is_sidechain, is_compact_summary, ...edge }) => ({
      ...{ uuid, parent_uuid, message_id, type, ts: timeOf(ts), is_sidechain, is_compact_summary },
      ...{ source_file: names.get(edge.source_id), tool_use_ids: parseJson(edge.tool_use_ids ?? "[]") },
    }),
  )
  const eventLines = session.events.map(
    ({ ts, event_type, subtype, uuid, parent_uuid, tool_use_id, is_sidechain, ...event }, seq) => ({
      ...{
        session_id: session.id,
        seq,
        ts: timeOf(ts),
        event_type,
        subtype,
        uuid,
        parent_uuid,
        tool_use_id,
        is_sidechain,
      },
      ...{ source_file: names.get(event.source_id), payload: parseJson(event.payload) },
      ...{ payload_bytes: event.payload_bytes, payload_truncated: event.payload_truncated },
    }),
  )
  return [
    ["edges.jsonl", jsonLines(redactValue(edgeLines, redact))],
    ["session_events.jsonl", jsonLines(redactValue(eventLines, redact))],
    ["loss_report.json", `${JSON.stringify(redactValue(lossReportOf(session), redact), null, 2)}\n`],
  ]
}

/** Writes a trajectory, and beside it the session's edges, events and loss report. Gives their paths. */
export const writeArtifacts = Effect.fnUntraced(function* (
  trajectoryPath: string,
  trajectory: unknown,
  session: WholeSession,
): Effect.fn.Return<ReadonlyArray<string>, IoFailed, FileSystem | Path | Ids | Redactor> {
  const fs = yield* FileSystem
  const { dirname, join } = yield* Path
  const redact = yield* loadRedact
  const folder = dirname(trajectoryPath)
  const files = [
    [trajectoryPath, `${JSON.stringify(redactValue(trajectory, redact), null, 2)}\n`] as const,
    ...sideFiles(session, redact).map(([name, text]) => [join(folder, name), text] as const),
  ]
  yield* Effect.mapError(fs.makeDirectory(folder, { recursive: true }), ioFailed(`create ${folder}`))
  for (const [path, text] of files) yield* writeAtomically(path, escapeControls(text))
  return files.map(([path]) => path)
})
