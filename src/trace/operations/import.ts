import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, NonBlank, operation, optional, required, toggle, withDefault } from "../../contract/mod.ts"
import { counted, fileErrors, InvalidFile, Strings, sha256, unique } from "../../platform/mod.ts"
import { findColumn, jsonList, Text } from "../../store/mod.ts"
import { loadAgent, NOT_READ } from "../agents/mod.ts"
import { readTrajectory } from "../atif/file.ts"
import type { Trajectory } from "../atif/schema.ts"
import { holdLock, readCatalog, WRITER_LOCK } from "../corpus/corpus.ts"
import { finishErasing } from "../corpus/forgetting/erasure.ts"
import type { SourceFile } from "../corpus/job.ts"
import { Stored, storeSessions } from "../corpus/materialize.ts"
import { isDatabaseFile, namedFiles, unreadableFile } from "../corpus/planning/named-files.ts"
import { bySession, planPass } from "../corpus/planning/plan.ts"
import { saveSpareIfBehind } from "../corpus/recovery/spare-catalog.ts"
import { corpusErrors, InvalidTrajectory, UnknownFormat } from "../errors.ts"
import { loadForgotten } from "../storage/known.ts"
import { listSessions, shortId } from "../storage/sessions.ts"
import { troubleLines } from "../text/reports.ts"
import { corpusField, corpusFlag, inAskedCorpus, readableAgent } from "./shared.ts"

export const traceValidate = operation({
  path: "trace validate",
  description: "check a file against ATIF v1.0 to v1.8, and list every error with its path",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({
    file: required(NonBlank, "the trajectory, or - for standard input"),
    media_check: withDefault(Schema.Boolean, true, "check that the pictures and sounds that it names exist"),
  }),
  cli: { positionals: ["file"], negatable: ["media_check"] },
  output: Schema.Struct({
    valid: Schema.Literal(true),
    file: Schema.String,
    agent: Schema.String,
    steps: Schema.Number,
  }),
  errors: [...corpusErrors, ...fileErrors, InvalidTrajectory],
  run: ({ file, media_check }) =>
    Effect.map(readTrajectory(file, { mediaCheck: media_check }), ({ agent, steps }) => ({
      valid: true as const,
      file,
      agent: agent.name,
      steps: steps.length,
    })),
  render: ({ file, agent, steps }, style) => [
    `${file === "-" ? "The input" : file} is valid ATIF: ${counted(steps, "step")} by ${agent}.`,
    file !== "-" && style.next(command`trace import ${file}`),
  ],
})

/** A run's id may be shared by several documents, and a document may grow, so it is known by how it begins. */
const identified = (file: SourceFile, { session_id, trajectory_id, agent, steps }: Trajectory): SourceFile => {
  const opening = [
    session_id,
    trajectory_id,
    agent.name,
    steps[0],
    steps.find((step) => !step.is_copied_context && step.source === "agent"),
  ]
  const mark = sha256(JSON.stringify(opening), 16)
  return { ...file, key: `atif:${mark}`, session: session_id || trajectory_id || `atif-${mark}`, isDocument: true }
}

/** A database is not a choice of sessions, so those that are excluded or forgotten stay out, as in any pass. */
const threadsOf = Effect.fnUntraced(function* (typed: string, agent: string | undefined) {
  const { pending, unreadable } = yield* planPass({ agent, sourceRoot: typed, force: true })
  const [problem] = unreadable
  if (!problem) return pending.flat()
  return yield* problem.reason.endsWith(NOT_READ)
    ? new UnknownFormat({ message: agent ? `${typed} is not in ${agent}'s format` : `${typed} ${NOT_READ}` })
    : unreadableFile(problem)
})

const filesOf = Effect.fnUntraced(function* (typed: string, agent: string | undefined) {
  if (yield* isDatabaseFile(typed)) return yield* threadsOf(typed, agent)
  const [main, ...companions] = yield* namedFiles(typed, { agent, subagents: true })
  if (main.size === 0 && companions.length === 0) return yield* new InvalidFile({ message: `${typed} is empty` })
  if (main.agent === "atif") return [identified(main, yield* readTrajectory(typed, { mediaCheck: false }))]
  // An export from a database is one session wherever it is saved. A transcript may be an old copy, so it replaces only itself.
  const isExport = (yield* Effect.promise(() => loadAgent(main.agent)))?.identityIn !== undefined && main.isDocument
  return [{ ...main, key: isExport ? main.key : main.path }, ...companions]
})

/** The sessions that the corpus already has from their own transcripts, of which a trajectory would be a second copy. */
const heldNatively = (sessions: ReadonlyArray<string>) =>
  readCatalog(
    (sql) => findColumn(Text)`
      select distinct session_id from sources join sessions on sessions.id = session_id
          where sources.agent <> 'atif' and session_id in ${jsonList(sql, sessions)}
            and exists (select 1 from pieces where source_id = sources.id)`,
  )

export const traceImport = operation({
  path: "trace import",
  description: "add ATIF trajectories, or any agent's transcripts, exports or database, to the corpus",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    files: required(Schema.NonEmptyArray(NonBlank), "the files; if one is not valid, none is imported"),
    agent: optional(NonBlank, "their format (default: what their content shows)"),
    forgotten: toggle("also the sessions that were forgotten"),
    ...corpusField,
  }),
  cli: { positionals: ["files"] },
  output: Schema.Struct({
    imported: Schema.Array(Schema.Struct({ session_id: Schema.String, agent: Schema.String, steps: Schema.Number })),
    /** Already in the corpus from their own transcripts. */
    already_held: Strings,
    /** Left out, since `trace forget` erased them. */
    forgotten: Strings,
    ...Stored.pick("bad_lines", "bad_line_locations", "unreadable").fields,
  }),
  errors: [...corpusErrors, BadUsage, ...fileErrors, UnknownFormat, InvalidTrajectory],
  run: (input) =>
    Effect.gen(function* () {
      const agent = yield* readableAgent(input.agent)
      const found = (yield* Effect.forEach(input.files, (typed) => filesOf(typed, agent))).flat()
      const files = [...new Map(found.map((file) => [file.key, { ...file, isImported: !file.thread }])).values()]
      yield* holdLock(WRITER_LOCK)
      const held = yield* heldNatively(files.filter((file) => file.agent === "atif").map(({ session }) => session))
      const erased = input.forgotten ? new Set<string>() : yield* readCatalog(loadForgotten)
      const forgotten = unique(files.flatMap(({ session }) => (erased.has(session) ? session : [])))
      const sessions = bySession(
        files.filter(({ agent, session }) => !erased.has(session) && (agent !== "atif" || !held.includes(session))),
      )
      const { bad_lines, bad_line_locations, unreadable } = yield* storeSessions([...sessions.values()])
      yield* saveSpareIfBehind
      yield* finishErasing
      const imported = (yield* listSessions({ sessions: [...sessions.keys()] })).map(({ id, agent, steps }) => ({
        session_id: id,
        agent,
        steps,
      }))
      return { imported, already_held: held, forgotten, bad_lines, bad_line_locations, unreadable }
    }).pipe(inAskedCorpus(input.corpus_root, "write")),
  isPartial: ({ unreadable }) => unreadable.length > 0,
  render: (report, style, { corpus_root }) => [
    `Imported ${counted(report.imported.length, "session")}.`,
    ...report.imported.map(({ session_id, agent, steps }) => `  ${session_id}  ${agent}, ${counted(steps, "step")}`),
    ...report.already_held.map((id) => `  ${id}  left as it is: the corpus has it from its own transcript`),
    ...report.forgotten.map((id) => `  ${id}  left out, since it was forgotten; --forgotten reads it again`),
    ...troubleLines(report, style),
    style.next(
      report.imported[0]
        ? command`trace show ${shortId(report.imported[0].session_id)} ${corpusFlag(corpus_root)}`
        : command`trace list ${corpusFlag(corpus_root)}`,
    ),
  ],
})
